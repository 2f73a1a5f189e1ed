"""Composes record types. Each has == and <, which the serial stand-in needs of a key."""

from collections.abc import Callable
from dataclasses import dataclass

from .lambdas import Host
from .writer import MODULUS


@dataclass(frozen=True)
class Record:
    """In both expressions, @ stands for the operand."""

    type: str
    maker: str  # a record, of a long that is not negative
    digester: str  # a long below MODULUS, of a record

    def make(self, number: str) -> str:
        return self.maker.replace("@", number)

    def digest(self, record: str) -> str:
        return self.digester.replace("@", record)


NUMBERS = [
    Record("long", f"(@ % {MODULUS})", "@"),
    Record("int", "static_cast<int>(@ % 999 - 500)", "(@ + 500L)"),
    Record("unsigned char", "static_cast<unsigned char>(@)", "static_cast<long>(@)"),
    Record("short", "static_cast<short>(@ % 777)", "static_cast<long>(@)"),
    Record("double", "(static_cast<double>(@ % 2000) / 4)", "static_cast<long>(@ * 4)"),
    Record("float", "(static_cast<float>(@ % 1000) / 8)", "static_cast<long>(@ * 8)"),
]


def write_record(host: Host, depth: int = 2) -> Record:
    writer = host.writer
    if depth == 0 or writer.chance(0.2):
        return writer.pick(NUMBERS)
    kind = writer.pick(KINDS)
    writer.used.append("record" + kind.__name__.replace("_", " "))
    first, second = write_record(host, depth - 1), write_record(host, depth - 1)
    return kind(host, first, Record(second.type, second.make("(@ / 2 + 1)"), second.digester))


def _declare(host: Host, text: str) -> None:
    (host.setup if host.has_local_types else host.writer.declarations).append(text)


def _both(a: Record, first: str, b: Record, second: str) -> str:
    return f"(({a.digest(first)} * 31 + {b.digest(second)}) % {MODULUS})"


def _ordered(name: str) -> str:
    return f"auto operator<=>(const {name}&) const = default;"


def _pair(_: Host, a: Record, b: Record) -> Record:
    name = f"std::pair<{a.type}, {b.type}>"
    return Record(name, f"{name}({a.maker}, {b.maker})", _both(a, "@.first", b, "@.second"))


def _tuple(_: Host, a: Record, b: Record) -> Record:
    name = f"std::tuple<{a.type}, bool, {b.type}>"
    digest = _both(a, "std::get<0>(@)", b, "std::get<2>(@)")
    return Record(
        name, f"{name}({a.maker}, @ % 2 == 0, {b.maker})", f"({digest} / (1 + std::get<1>(@)))"
    )


def _array(_: Host, a: Record, __: Record) -> Record:
    name = f"std::array<{a.type}, 2>"
    return Record(name, f"{name}{{{a.maker}, {a.make('(@ + 5)')}}}", _both(a, "@[0]", a, "@[1]"))


def _optional(_: Host, a: Record, __: Record) -> Record:
    name = f"std::optional<{a.type}>"
    maker = f"(@ % 3 == 0 ? {name}() : {name}(std::in_place, {a.maker}))"
    return Record(name, maker, f"(@.has_value() ? {a.digest('(*@)')} : 4242L)")


def _variant(_: Host, a: Record, b: Record) -> Record:
    name = f"std::variant<{a.type}, {b.type}>"
    first, second = (f"{name}(std::in_place_index<{i}>, {r.maker})" for i, r in enumerate((a, b)))
    digest = f"(@.index() == 0 ? {a.digest('std::get<0>(@)')} : {b.digest('std::get<1>(@)')} / 2)"
    return Record(name, f"(@ % 2 == 0 ? {first} : {second})", digest)


def _enum(host: Host, *_: Record) -> Record:
    name = host.writer.name("Colour")
    _declare(host, f"enum class {name} : unsigned char {{ red, green = 5, blue }};")
    maker = f"(@ % 3 == 0 ? {name}::red : @ % 3 == 1 ? {name}::green : {name}::blue)"
    return Record(name, maker, "static_cast<long>(@)")


def _aggregate(host: Host, a: Record, b: Record) -> Record:
    name = host.writer.name("Row")
    text = f"struct {name} {{\n{a.type} a;\n{b.type} b;\nchar tag = $K1;\n{_ordered(name)}\n}};"
    _declare(host, host.writer.fill(text, {}))
    digest = f"(({_both(a, '@.a', b, '@.b')} + @.tag) % {MODULUS})"
    return Record(name, f"{name}{{{a.maker}, {b.maker}}}", digest)


def _derived(host: Host, a: Record, b: Record) -> Record:
    base, name = host.writer.name("Base"), host.writer.name("Derived")
    _declare(host, f"struct {base} {{\n{a.type} a;\n{_ordered(base)}\n}};")
    _declare(host, f"struct {name} : {base} {{\n{b.type} b;\n{_ordered(name)}\n}};")
    return Record(name, f"{name}{{{{{a.maker}}}, {b.maker}}}", _both(a, "@.a", b, "@.b"))


def _private_fields(host: Host, a: Record, b: Record) -> Record:
    name = host.writer.name("Closed")
    members = [
        "public:",
        f"explicit {name}(long v) : a_({a.make('v')}), b_({b.make('v')}) {{}}",
        f"long digest() const {{ return {_both(a, 'a_', b, 'b_')}; }}",
        _ordered(name),
        "private:",
        f"{a.type} a_;",
        f"{b.type} b_;",
    ]
    _declare(host, "\n".join([f"class {name} {{", *members, "};"]))
    return Record(name, f"{name}(@)", "@.digest()")


def _template(host: Host, a: Record, b: Record) -> Record:
    template = host.writer.name("Box")
    host.writer.declarations.append(
        f"template <class A, class B>\nstruct {template} {{\nA a;\nB b;\n{_ordered(template)}\n}};"
    )
    name = f"{template}<{a.type}, {b.type}>"
    return Record(name, f"{name}{{{a.maker}, {b.maker}}}", _both(a, "@.a", b, "@.b"))


KINDS: list[Callable[[Host, Record, Record], Record]] = [
    *(_pair, _tuple, _array, _optional, _variant, _enum),
    *(_aggregate, _aggregate, _derived, _private_fields, _template),
]
