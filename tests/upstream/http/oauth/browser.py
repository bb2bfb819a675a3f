"""Stands in for the user's browser: notes an address in a file, and follows its redirects."""

import sys
import urllib.request
from pathlib import Path


def visit(url):
    urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30).close()


if __name__ == "__main__":
    with Path(sys.argv[1]).open("a") as history:
        print(sys.argv[2], file=history)
    visit(sys.argv[2])
