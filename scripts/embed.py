#!/usr/bin/env python3
"""Writes files into a C array of Embedded. Usage: embed.py OUTPUT SYMBOL FILE..."""

import sys
from pathlib import Path


def main(output: str, symbol: str, *names: str) -> None:
    lines = ['#include "base/embedded.h"']
    rows = []
    for index, path in enumerate(map(Path, names)):
        data = path.read_bytes()
        lines.append(f"static const unsigned char file{index}[] = {{")
        lines += ["".join(f"{byte}," for byte in data[at:at + 32])
                  for at in range(0, len(data), 32)]
        lines.append("0};")
        rows.append(f'{{"{path.name}", {{(const char *)file{index}, {len(data)}}}}},')
    lines += [f"const Embedded {symbol}[] = {{", *rows, "{0}};"]
    Path(output).write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
