"""The style sheet of an HTML report, for light and dark screens and for paper."""

STYLES = """
:root { color-scheme: light dark; --page: #f4f5f7; --card: #fff; --ink: #1c2128; --dim: #59636e;
  --rule: #e1e5ea; --main: #0b67c9; --other: #c25a00; --good: #177539; --warn: #8a5d00;
  --bad: #c4222f }
@media screen and (prefers-color-scheme: dark) {
  :root { --page: #0e1116; --card: #171c23; --ink: #e4e9ef; --dim: #9aa5b1; --rule: #2c343e;
    --main: #58a9ff; --other: #f5a04c; --good: #56cc7b; --warn: #e0b341; --bad: #ff7f7a } }
* { box-sizing: border-box }
body { margin: 0; background: var(--page); color: var(--ink); overflow-wrap: anywhere;
  font: 15px/1.5 system-ui, sans-serif; print-color-adjust: exact }
main { max-width: 62rem; margin: auto; padding: 1rem }
article + article { margin-top: 3rem }
header, section, details { margin-bottom: .75rem; padding: 1rem 1.25rem; background: var(--card);
  border: 1px solid var(--rule); border-radius: 8px }
header { border-left: 5px solid var(--tone, var(--main)) }
header p { font-size: 1.05rem }
details { padding-block: .6rem }
summary { color: var(--dim); font-weight: 600; cursor: pointer }
h1, h2 { margin: 0 0 .5rem; font-size: 1.1rem }
h1 { font-size: 1.4rem }
p { margin: 0 }
.good { --tone: var(--good) } .warn { --tone: var(--warn) } .bad { --tone: var(--bad) }
.badge { padding: .1em .55em; margin-right: .2em; border-radius: 5px; background: var(--tone);
  color: var(--card); font-size: .85em }
.row { display: grid; grid-template-columns: 6rem minmax(0, 1fr); margin-top: .35rem }
.more:has(p) { margin-top: 0 } .row:has(table) { margin-block: .5rem }
.row > b { color: var(--tone, var(--dim)); font-weight: 600 }
.item { display: list-item; margin-left: 1.1em }
pre { margin: 0; padding: .6rem .75rem; border-radius: 6px; background: var(--page);
  font: 13px/1.5 ui-monospace, monospace; white-space: pre-wrap; user-select: all }
code { font: .87em ui-monospace, monospace; white-space: nowrap }
.scrolls { overflow-x: auto }
table { border-collapse: collapse; overflow-wrap: normal; font-variant-numeric: tabular-nums }
th { color: var(--dim); font-weight: 400 }
td, th { padding: 0 1.25rem .2rem 0; text-align: left; vertical-align: top }
tr + tr td { padding-top: .2rem; border-top: 1px solid var(--rule) }
.number { text-align: right; white-space: nowrap }
dl { display: flex; flex-wrap: wrap; gap: .5rem; margin: .75rem 0 }
dl div { flex: auto; max-width: 12.5rem; padding: .5rem .75rem; border-radius: 6px;
  background: var(--page) }
dt { color: var(--dim); font-size: .85rem }
dd { margin: 0; color: var(--tone); font-size: 1.2rem; font-weight: 600 }
dd.other { color: var(--other); font-size: .8rem; font-weight: 400 }
figure { margin: 1.25rem 0 0; break-inside: avoid }
figcaption { display: flex; flex-wrap: wrap; gap: 0 1rem; color: var(--dim); font-size: .85rem }
figcaption > :first-child { flex: auto }
figcaption b { color: var(--ink); font-size: .95rem }
.plot { position: relative; height: 5.5rem; margin: .6rem 1rem 2.1rem 3.25rem }
.tall .plot { height: 14rem; margin-top: 1.5rem }
svg { display: block; width: 100%; height: 100%; overflow: visible }
path { fill: none; stroke-width: 1.75; stroke-linejoin: round; vector-effect: non-scaling-stroke }
.main, .proposed, .closest { --line: var(--main) } .other, .current { --line: var(--other) }
.limit, .frontier { --line: var(--dim) }
path.main, path.other, path.limit, path.frontier { stroke: var(--line) }
path.limit { stroke-width: 1.25; stroke-dasharray: 5 4 }
path.frontier { stroke-width: 1 }
path.faint { stroke-width: 1; opacity: .5 }
path.rules { stroke: var(--rule); stroke-width: 1 }
path.area { fill: var(--main); opacity: .16 }
path.lost { fill: var(--lost); stroke: none }
.lost { --lost: var(--bad) } .lost.other { --lost: var(--other) }
.x, .y, .axis { color: var(--dim); font-size: .75rem; line-height: 1.2; white-space: nowrap }
.x { position: absolute; top: calc(100% + .3rem); transform: translateX(-50%) }
.y { position: absolute; right: calc(100% + .5rem); transform: translateY(50%) }
.axis { margin: -.6rem 1rem 1rem 3.25rem; text-align: center }
.key i { display: inline-block; width: 1rem; margin-right: .35rem; vertical-align: middle;
  border-top: 2px solid var(--line) }
.key .limit { border-top-style: dashed }
.key .lost { border-top: 6px solid var(--lost) }
.dot, .key .dot { width: 10px; height: 10px; border: 2px solid var(--line, var(--dim));
  border-radius: 50%; background: var(--line, var(--dim)) }
.dot.missed { background: var(--card) }
.plot .dot { position: absolute; transform: translate(-50%, 50%) }
.dot.proposed, .dot.closest, .dot.current { width: 15px; height: 15px }
.dot span { position: absolute; bottom: 100%; left: 50%; transform: translate(-50%, -3px);
  color: var(--line); font-size: .8rem; font-style: normal; font-weight: 600; white-space: nowrap }
.dot.current span { bottom: auto; top: 100%; transform: translate(-50%, 2px) }
@media (max-width: 36rem) {
  main { padding: .5rem } header, section, details { padding-inline: .75rem }
  .row { display: block } .x:nth-child(even) { display: none } }
"""
