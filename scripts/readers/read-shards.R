# Prints every row of a folder's shards as one JSON array: Rscript read-shards.R nanoparquet|arrow FOLDER
# Times become milliseconds. Numbers are printed as text, since jsonlite would round the widest.

arguments <- commandArgs(trailingOnly = TRUE)
reader <- arguments[1]
shards <- list.files(arguments[2], "\\.parquet$", full.names = TRUE)
read_shard <- switch(reader, nanoparquet = nanoparquet::read_parquet, arrow = arrow::read_parquet)

plain <- function(column) {
  if (inherits(column, "POSIXct")) column <- round(as.numeric(column) * 1000)
  if (inherits(column, "integer64")) return(as.character(column))
  if (is.numeric(column)) ifelse(is.na(column), NA_character_, sprintf("%.0f", column)) else column
}

frames <- lapply(shards, function(shard) as.data.frame(lapply(read_shard(shard), plain)))
message(reader, " ", packageVersion(reader))
writeLines(jsonlite::toJSON(do.call(rbind, frames), na = "null"), useBytes = TRUE)
