"""DuckDB on one thread. `write FILE ROWS` makes a table of buildings, and `split FILE FOLDER PARTS` sorts it by x and
writes one file a strip, and prints the milliseconds that took."""

import sys
import time

import duckdb

step, path, *rest = sys.argv[1:]
duckdb.execute("set threads = 1; set enable_progress_bar = false; select setseed(0.5)")
if step == "write":
    rows = f"""select i as id, 'place no. ' || i as name, ['house', 'shop', 'barn'][1 + i % 3] as kind,
        round(random() * 100, 6) as x, round(random() * 100, 6) as y, (1 + i % 97)::int as load
        from range({int(rest[0])}) as numbers(i)"""
    duckdb.execute(f"copy ({rows}) to $1 (format parquet)", [path])
else:
    rows = f"select *, floor(x / 100.000001 * {int(rest[1])})::int as owner from read_parquet($1) order by x"
    started = time.perf_counter()
    duckdb.execute(f"copy ({rows}) to $2 (format parquet, partition_by owner)", [path, rest[0]])
    print((time.perf_counter() - started) * 1000)
