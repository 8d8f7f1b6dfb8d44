// Runs each line of standard input in chDB, and prints its nanoseconds and its number of rows.
const { Session } = require("chdb");
const session = new Session();
const lines = require("readline").createInterface({ input: process.stdin });
lines.on("line", (sql) => {
  const started = process.hrtime.bigint();
  const rows = session.query(sql, "TSV");
  console.log(`${process.hrtime.bigint() - started} ${rows.split("\n").length - 1}`);
});
lines.on("close", () => session.cleanup());
