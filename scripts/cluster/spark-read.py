"""Prints, as a line of JSON for each record type, the column types and rows that Spark finds in a dataset."""

import json
import sys

from pyspark.sql import SparkSession
from pyspark.sql import functions as F

spark = (
    SparkSession.builder.master("local[1]")
    .config("spark.driver.host", "127.0.0.1")
    .config("spark.driver.bindAddress", "127.0.0.1")
    .config("spark.ui.enabled", "false")
    .getOrCreate()
)
for record_type in sys.argv[2:]:
    frame = spark.read.parquet(f"{sys.argv[1]}/data/{record_type}/*/*/*.parquet")
    rows = frame.withColumn("created_at", F.unix_millis("created_at")).withColumn("file", F.input_file_name()).collect()
    # The sort is stable, so each shard keeps its order.
    rows.sort(key=lambda row: row.file)
    found = {
        "version": spark.version,
        "types": dict(frame.dtypes),
        "count": frame.count(),
        "popular": frame.where("score >= 10").count(),
        "rows": [{name: row[name] for name in frame.columns} for row in rows],
    }
    print(json.dumps(found))
spark.stop()
