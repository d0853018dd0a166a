"""The figures as a Markdown table, and the tasks' totals as a chart."""

from html import escape

Figures = dict[str, dict[str, float]]
"""For each row, each tool's figure."""

TASK_TIME, TASK_CALLS, TASK_TOKENS = "all tasks, ms", "all tasks, calls", "all tasks, reply tokens"
LABEL_WIDTH, PANEL_WIDTH, BAR_WIDTH, ROW_HEIGHT = 150, 230, 165, 24


def table(figures: Figures) -> str:
    tools = list(dict.fromkeys(tool for row in figures.values() for tool in row))
    lines = [f"| | {' | '.join(tools)} |", "|---" + "|--:" * len(tools) + "|"]
    for name, row in figures.items():
        lines.append(f"| {name} | " + " | ".join(f"{row[tool]:,.0f}" if tool in row else "" for tool in tools) + " |")
    return "\n".join(lines)


def chart(figures: Figures) -> str:
    tools = sorted(figures[TASK_CALLS], key=lambda tool: figures[TASK_TIME][tool])
    above_floor = {tool: figures[TASK_TIME][tool] - figures[TASK_TIME]["floor"] for tool in tools}
    panels = {
        "Time above the floor, ms": above_floor,
        "Calls": figures[TASK_CALLS],
        "Reply tokens": figures[TASK_TOKENS],
    }
    width, height = LABEL_WIDTH + PANEL_WIDTH * len(panels), ROW_HEIGHT * (len(tools) + 2)
    parts = [f'<rect width="{width}" height="{height}" fill="#fff"/>']
    for line, tool in enumerate(tools, start=2):
        parts.append(f'<text x="{LABEL_WIDTH - 10}" y="{line * ROW_HEIGHT}" text-anchor="end">{escape(tool)}</text>')
    for column, (title, values) in enumerate(panels.items()):
        left = LABEL_WIDTH + column * PANEL_WIDTH
        parts.append(f'<text x="{left}" y="{ROW_HEIGHT - 2}" font-weight="bold">{title}</text>')
        for line, tool in enumerate(tools, start=2):
            length = max(1, round(values[tool] / max(values.values()) * BAR_WIDTH))
            colour = "#0b6e99" if tool.startswith("Portolan") else "#b4bcc4"
            parts.append(
                f'<rect x="{left}" y="{line * ROW_HEIGHT - 13}" width="{length}" height="17" fill="{colour}"/>'
            )
            parts.append(f'<text x="{left + length + 5}" y="{line * ROW_HEIGHT}">{values[tool]:,.0f}</text>')
    head = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" font-family="sans-serif" font-size="13" fill="#1f2328">'
    return "\n".join([head, *parts, "</svg>\n"])
