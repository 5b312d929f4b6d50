"""Runs ClickHouse in this process, on the folder that the one argument names.

Each line of standard input is a statement as a JSON string. Each gets one line of JSON on standard output.
"""

import json
import sys
import time
from typing import TypedDict

from chdb.session import Session


class Reply(TypedDict, total=False):
    nanoseconds: int
    result: str  # in the format JSONCompact
    error: str


def run(session: Session, statement: str) -> Reply:
    start = time.perf_counter_ns()
    try:
        result = session.query(statement, "JSONCompact")
    except RuntimeError as error:
        return {"error": str(error)}
    return {"nanoseconds": time.perf_counter_ns() - start, "result": result.bytes().decode()}


def main() -> None:
    with Session(sys.argv[1]) as session:
        for line in sys.stdin:
            print(json.dumps(run(session, json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
