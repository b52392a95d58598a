"""Why a period's strength changed, as a sum for the terminal."""

from cemcast.causes.inputs import CHEMISTRY, FINENESS, MILL, cause_of
from cemcast.causes.period import FEWEST, LAB, REST, Breakdown, Move, Spell
from cemcast.learning.estimate import Estimate
from cemcast.records.labels import label, with_unit
from cemcast.wording import capital, count, day, listing, mill_name

NAMED = 0.1  # MPa, from which an input is named beside its part
MOST_NAMED = 2
TOLD = 0.25  # MPa, from which a part is named as a cause

_NAMES = {
    FINENESS: "Fineness",
    CHEMISTRY: "Chemistry",
    MILL: "Mill",
    LAB: "The lab",
    REST: "Unexplained",
}
_IN_A_SENTENCE = {MILL: "the mills", LAB: "the lab", REST: "something that the records don't show"}


def describe_change(found: Breakdown, age: int) -> str:
    """One product's two periods, the parts of the change, and what to make of them."""
    lines = [f"{found.product}, {age}-day strength", *map(_spell, (found.before, found.now)), ""]
    if found.change is None:
        return "\n".join([*lines, f"Too few results to compare: each period needs {FEWEST}."])
    *shown, total = _hundredths(found)
    lines.append(f"  {'':<11}  {'MPa':>6}  90% range")
    for (cause, part), hundredths in zip(found.parts.items(), shown, strict=True):
        moves = [m for m in found.moves if cause_of(m.column) == cause and abs(m.mpa) >= NAMED]
        detail = "; ".join(map(_move, moves[:MOST_NAMED]))
        lines.append(f"{_line(_NAMES[cause], hundredths, part)}  {detail}".rstrip())
    lines += [_line("Change", total, found.change).rstrip(), "", _verdict(found, found.change)]
    lines += [f"{offset.text} {offset.evidence}" for offset in found.offsets]
    if absent := [cause for cause in (FINENESS, CHEMISTRY, MILL) if cause not in found.parts]:
        lines.append(f"The records don't compare the periods by {listing(absent)}.")
    return "\n".join(lines)


def _spell(spell: Spell) -> str:
    mean = f", mean {spell.mean:.2f} MPa" if spell.results else ""
    left_out = (
        f"; {count(spell.awaited, 'sample')} with no result left out" if spell.awaited else ""
    )
    span = f"{day(spell.first)} to {day(spell.last)}"
    return f"  {span}: {count(spell.results, 'result')}{mean}{left_out}"


def _hundredths(found: Breakdown) -> list[int]:
    """The parts and then the change, rounded so that they still add up. The rest takes the odds."""
    *named, _ = (round(100 * part.value) for part in found.parts.values())
    total = round(100 * (round(found.now.mean, 2) - round(found.before.mean, 2)))
    return [*named, total - sum(named), total]


def _line(name: str, hundredths: int, part: Estimate) -> str:
    span = f"{part.lower:+z.1f} to {part.upper:+z.1f}"
    return f"  {name:<11}  {hundredths / 100:>+z6.2f}  {span:<14}"


def _move(move: Move) -> str:
    if move.column.startswith(f"{MILL} "):
        name = mill_name(move.column.removeprefix(f"{MILL} "))
        return f"{name} from {move.before:.0%} to {move.now:.0%} of samples"
    before, now = (f"{v:.0f}" if abs(v) >= 100 else f"{v:.3g}" for v in (move.before, move.now))
    return f"{label(move.column)} from {before} to {with_unit(now, move.column)}"


def _verdict(found: Breakdown, change: Estimate) -> str:
    """Name only the parts that matter and whose range excludes zero, the largest first."""
    parts = sorted(found.parts.items(), key=lambda pair: -abs(pair[1].value))
    clear = [(c, part.value) for c, part in parts if part.excludes_zero and abs(part.value) >= TOLD]
    told = [
        f"{capital(listing(names, len(parts)))} {verb} the strength."
        for verb, sign in (("lowered", -1), ("raised", 1))
        if (names := [_IN_A_SENTENCE.get(cause, cause) for cause, mpa in clear if mpa * sign > 0])
    ]
    opening = "The change is within the scatter of the results."
    if change.excludes_zero:
        opening = f"The strength {'rose' if change.value > 0 else 'fell'}."
    return " ".join([opening, *(told or ["No one cause stands out."])])
