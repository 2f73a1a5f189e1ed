"""Writes HMR_FN lambdas: their captures, their parameters, and how they get to an operator."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from .forms import Form
from .writer import Bindings, Writer


@dataclass
class Host:
    """The function in which the operators are called."""

    writer: Writer
    offers: Sequence[Form] = ()
    bindings: Bindings = field(default_factory=dict)  # of the context, for its offers
    has_local_types: bool = False
    setup: list[str] = field(default_factory=list)
    changes: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Shape:
    """A lambda's body is `before`, steps that stir the long `variable`, and `after`."""

    parameters: Sequence[tuple[str, str]]  # types and names; "auto&" for `emit` and `acc`
    variable: str
    before: str
    after: str
    result: str = ""  # its type, if that can be spelt


def write_lambda(host: Host, shape: Shape) -> str:
    """Returns an expression for the lambda, having added to the host what that needs."""
    writer = host.writer
    ways = ["in place"] * 5 + ["in a variable", "in a variable", "behind another"]
    if not host.has_local_types and not host.offers:
        ways += ["from a factory", "at namespace scope"]
    way = writer.pick(ways)
    writer.used.append(f"lambda {way}")
    if way == "in place":
        return _expression(host, shape)
    name = writer.name("fn")
    if way == "at namespace scope":
        text = _expression(host, shape, may_capture=False)
        writer.declarations.append(f"inline constexpr auto {name} = {text};")
        return name
    if way == "from a factory":
        factory = Host(writer)
        text = _expression(factory, shape, outlives_host=True)
        body = "\n".join([*factory.setup, f"return {text};"])
        writer.declarations.append(f"inline auto {name}(const Context& cx, long n) {{\n{body}\n}}")
        return f"{name}(cx, n)"
    text = _expression(host, shape)
    host.setup.append(f"{writer.pick(['auto', 'const auto'])} {name} = {text};")
    if way == "in a variable":
        return name
    capture = writer.pick([name, f"&{name}", "=", "&"])
    return f"[{capture}] HMR_FN (auto&&... all) {{ return {name}(all...); }}"


def _expression(
    host: Host, shape: Shape, may_capture: bool = True, outlives_host: bool = False
) -> str:
    writer = host.writer
    steps = writer.calls(shape.variable, writer.pick([1, 1, 2, 3]))
    captures: list[str] = []
    for _ in range(writer.pick([0, 1, 1, 2, 3]) if may_capture else 0):
        form = writer.pick_form("captures")
        if outlives_host and any(capture.startswith("&") for capture in form.captures):
            continue
        bindings: Bindings = {}
        writer.declare(form, bindings)
        host.setup.append(writer.fill(form.setup, bindings))
        host.changes.append(writer.fill(form.change, bindings))
        captures += [writer.fill(capture, bindings) for capture in form.captures]
        steps.append(writer.step(form, bindings, shape.variable))
    for offer in host.offers:
        if writer.chance(0.7):
            writer.declare(offer, host.bindings)
            captures += [writer.fill(capture, host.bindings) for capture in offer.captures]
            steps.append(writer.step(offer, host.bindings, shape.variable))
    writer.random.shuffle(steps)

    introducer = _introducer(writer, captures, outlives_host) if may_capture else "[]"
    head, unpacking = _head(writer, shape)
    body = "\n".join(filter(None, [unpacking, shape.before, *steps, shape.after]))
    return f"{introducer}{head} {{\n{body}\n}}"


def _introducer(writer: Writer, captures: list[str], by_value_only: bool) -> str:
    default = writer.pick(["", "="] if by_value_only else ["", "", "=", "&"])
    listed = [default] if default else []
    if "*this" in captures:  # which says that the object may be copied, and not that it must be
        copies = "this" not in captures and writer.chance(0.4)
        captures = [each for each in captures if each != "*this"] + ["*this" if copies else "this"]
    for capture in dict.fromkeys(captures):
        if "=" in capture or capture == "*this":
            listed.append(capture)
        elif capture == "this":
            listed += [] if default == "&" else [capture]
        else:
            by_reference = capture.startswith("&") or (
                not by_value_only and writer.chance(0.8 if default == "&" else 0.3)
            )
            if default != ("&" if by_reference else "="):
                listed.append(("&" if by_reference else "") + capture.lstrip("&"))
    return f"[{', '.join(listed)}]"


def _head(writer: Writer, shape: Shape) -> tuple[str, str]:
    """What stands between the captures and the body, and statements that unpack the parameters."""
    style = writer.pick(["values", "values", "references", "auto", "template", "variadic"])
    writer.used.append(f"parameters {style}")
    fixed = [f"auto& {name}" for kind, name in shape.parameters if kind == "auto&"]
    records = [(kind, name) for kind, name in shape.parameters if kind != "auto&"]
    if style == "variadic":
        pack = writer.name("pack")
        unpacking = [
            f"auto& {name} = std::get<{i}>(std::tie({pack}...));"
            for i, (_, name) in enumerate(shape.parameters)
        ]
        return f" HMR_FN (auto&&... {pack})", "\n".join(unpacking)
    argument = writer.name("Arg")
    spelling = {
        "values": "{}",
        "references": "const {}&",
        "auto": "const auto&",
        "template": argument,
    }
    parameters = [f"{spelling[style].format(kind)} {name}" for kind, name in records] + fixed
    head = (
        f"<class {argument}>" if style == "template" else ""
    ) + f" HMR_FN ({', '.join(parameters)})"
    if shape.result and writer.chance(0.3):
        head += f" -> {shape.result}"
    return head, ""
