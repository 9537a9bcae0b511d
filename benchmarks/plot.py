"""One small chart, as SVG."""

from html import escape

LEFT, LONGEST, ROW = 100, 480, 30


def bar_chart(title: str, bars: dict[str, float]) -> str:
    height = ROW * len(bars) + 50
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="640" height="{height}" font-family="sans-serif" '
             'font-size="14"><rect width="100%" height="100%" fill="white"/>',
             f'<text x="{LEFT}" y="24" font-weight="bold">{escape(title)}</text>']
    for row, (name, value) in enumerate(bars.items()):
        top, length = 40 + ROW * row, LONGEST * value / max(bars.values())
        colour = "#1f6feb" if name.startswith("usher") else "#8c959f"
        parts.append(f'<text x="{LEFT - 8}" y="{top + 15}" text-anchor="end">{escape(name)}</text>'
                     f'<rect x="{LEFT}" y="{top}" width="{length:.1f}" height="20" fill="{colour}"/>'
                     f'<text x="{LEFT + length + 6:.1f}" y="{top + 15}">{value:,.0f}</text>')
    return "\n".join([*parts, "</svg>\n"])
