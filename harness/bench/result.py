"""A measurement as JSON, and several as a table."""

from typing import Any

from tabulate import tabulate

Result = dict[str, Any]

COLUMNS = {
    "baseline_seconds": "baseline, s",
    "ours_seconds": "ours, s",
    "ratio": "ratio",
    "ours_over_products": "step over its\nproducts alone",
}


def compared(baseline: float, ours: float, products: float | None = None, **more: Any) -> Result:
    times = {"baseline_seconds": round(baseline, 4), "ours_seconds": round(ours, 4)}
    floor = {"ours_over_products": round(ours / products, 2)} if products else {}
    return {"ratio": round(baseline / ours, 2)} | times | floor | more


def as_text(results: dict[str, Result]) -> str:
    lines, notes = [], []
    for key, result in results.items():
        for name, part in {key: result, **result.get("methods", {})}.items():
            values = part.get("step", {}) | part
            lines.append([name if name == key else f"- {name}", *map(values.get, COLUMNS)])
        others = (f"{x} {result[x]}" for x in result if x not in (*COLUMNS, "methods"))
        notes.append(f"{key}: {'; '.join(others)}")
    table = tabulate(lines, ["work", *COLUMNS.values()], floatfmt=("", ".5g", ".5g", ".2f", ".2f"))
    return "\n".join([table, "", "On random weights and generated images.", *notes])
