// usage: node clickhouse.cjs PACKAGES DATABASE FORMAT SQL... Prints what the statements give in ClickHouse's chdb.

const { writeFileSync } = require("node:fs");
const { argv } = require("node:process");

const [packages, database, format, ...statements] = argv.slice(2);
const { Session } = require(`${packages}/node_modules/chdb`);
const session = new Session(database);
for (const sql of statements) writeFileSync(1, session.query(sql, format));
