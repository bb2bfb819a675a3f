"""Make an entry of a server.json, the registry's description of a server, in any of its schemas."""

import re

from mcpglue_cli.adding.naming import short_name
from mcpglue_cli.adding.offer import Offer, bad_source, excerpt, with_variable
from mcpglue_cli.adding.server_inputs import Fields, Inputs, Unusable, fields, objects, text_of
from mcpglue_cli.adding.snippets import read_data
from mcpglue_cli.declarations.launchers import Launcher, launchers_of
from mcpglue_cli.declarations.packages import Word, package_name, read_package
from mcpglue_cli.declarations.shipped import Table, shipped
from mcpglue_cli.diagnostics.model import Refusal
from mcpglue_cli.editing.assignments import typed

_LABEL = "server.json"
_MOST_TRIED = 16


def is_server_json(data: object) -> bool:
    """Whether data describes a server as the registry does, bare or in the API's wrapping."""
    server = _unwrapped(data)
    is_named = isinstance(server.get("name"), str) and "/" in server["name"]
    is_entry = bool(server.keys() & {"command", "url"})
    return not is_entry and (is_named or bool(server.keys() & {"packages", "remotes"}))


def read_server_json(data: object, *, remote: bool) -> Offer:
    """The first package that can be started, or else the first remote. `remote` skips packages."""
    server = _unwrapped(data)
    try:
        packages = [] if remote else objects(server, "packages")[:_MOST_TRIED]
        remotes = objects(server, "remotes")[:_MOST_TRIED]
    except Unusable as error:
        raise bad_source(f"the server.json is malformed: {error}", "Tell its authors.") from None
    reasons: list[str] = []
    ways = [*((_package, each) for each in packages), *((_remote, each) for each in remotes)]
    for read, way in ways:
        inputs = Inputs()
        try:
            offer = _without_variables(read(way, inputs))
        except (Unusable, Refusal) as error:
            reasons.append(f"a {'package' if read is _package else 'remote'} is unusable: {error}")
            continue
        if left_out := ", ".join(dict.fromkeys(filter(None, inputs.left_out))):
            offer = offer.noting(f"optional, and left out: {excerpt(left_out, 200)}")
        if remotes and read is _package:
            offer = offer.noting("it is also hosted; --remote adds that instead")
        elif len(remotes) > 1:
            offer = offer.noting(f"it has {len(remotes)} URLs; to use another, add that URL")
        name = short_name(excerpt(server.get("name"), 200))
        return offer._replace(name=name, descriptions=inputs.descriptions).noting(*reasons)
    why = "; ".join(dict.fromkeys(reasons)) or f"it lists no {'' if remote else 'package or '}URL"
    raise bad_source(f"the server.json gives no entry: {why}", "Add it as its README says.")


def _without_variables(offer: Offer) -> Offer:
    """The entry is read as some client would, and that may be one with `{env:X}` or `%X%`."""
    if any(ref.kind != "input" for ref in offer.entry.references()):
        raise Unusable("a value refers to a variable of yours")
    return offer


def _unwrapped(data: object) -> Fields:
    outer = fields(data)
    return fields(outer["server"]) if "name" in fields(outer.get("server")) else outer


def _remote(remote: Fields, inputs: Inputs) -> Offer:
    headers = {}
    for header in objects(remote, "headers"):
        name = text_of(header, "name")
        is_bare = name.lower() == "authorization" and not header.get("value")
        # Only the prose says which scheme the header takes.
        if is_bare and header.get("isRequired") and re.search("(?i)bearer", str(header)):
            header = {**header, "value": "Bearer {token}", "variables": {"token": {}}}
        if (value := inputs.value(header, name)) is not None:
            headers[name] = value
    data = {
        "type": text_of(remote, "type") or text_of(remote, "transportType") or "http",
        # A URL cannot go without any of its parts, whatever they are marked as.
        "url": inputs.filled(text_of(remote, "url"), {**remote, "isSecret": True}),
        "headers": headers,
    }
    return read_data(data, _LABEL)[0]


def _package(package: Fields, inputs: Inputs) -> Offer:
    kind = text_of(package, "registryType") or text_of(package, "registryName")
    kind = {"docker": "oci"}.get(kind, kind).strip()
    if not (runner := shipped("adding")["runners"].get(kind)):
        raise Unusable(f"no client starts the kind '{excerpt(kind, 20)}' from a declaration")
    if fields(package.get("transport")).get("type", "stdio") != "stdio":
        raise Unusable("it speaks HTTP, and so has to be started by hand")
    line = _line(package, kind, runner, inputs)
    offer = read_data({"command": line[0], "args": line[1:]}, _LABEL)[0]
    for variable in objects(package, "environmentVariables"):
        name = text_of(variable, "name")
        if (value := inputs.value(variable, name)) is None:
            continue
        if not re.fullmatch(r"[A-Za-z_][\w.-]{0,200}", name, re.ASCII):
            raise Unusable("one of its variables has no valid name")
        offer = offer._replace(entry=with_variable(offer.entry, name, typed(value)))
    if not _identity(package, kind)[1]:
        offer = offer.noting("the file gives no real version of its package")
    if kind != "oci" and (index := excerpt(package.get("registryBaseUrl"), 80)):
        offer = offer.noting(f"the package comes from your own index; the file names {index}")
    return offer


def _identity(package: Fields, kind: str) -> tuple[str, str]:
    """The package's name and version. A version that its authors never filled in is empty."""
    name = text_of(package, "identifier") or text_of(package, "name")
    version = text_of(package, "version")
    spec = read_package(Word(name, 0), "oci" if kind == "oci" else "npm", "")
    if not spec:
        raise Unusable("its identifier is not the name of a package")
    name, version = spec.name, spec.version or version
    is_filled = re.fullmatch(r"\w[\w.!+:@-]*", version, re.ASCII) and version != "0.0.0"
    if kind != "oci":
        return name, version if is_filled and ":" not in version else ""
    if version and not is_filled:
        raise Unusable("its image's tag was never filled in")
    host = re.fullmatch(r"https://([\w.:-]+)/?", text_of(package, "registryBaseUrl"), re.ASCII)
    has_host = "/" in name and "." in name.partition("/")[0]
    return f"{host[1]}/{name}" if host and not has_host else name, version


def _line(package: Fields, kind: str, runner: Table, inputs: Inputs) -> list[str]:
    """Authors put a server's flags among the launcher's, so the launcher's grammar sorts them."""
    name, version = _identity(package, kind)
    sign = "@" if version.startswith("sha256:") else runner["sign"]
    operand = [f"{name}{sign}{version}" if version else name]
    line: list[str] = list(runner["line"])
    launcher = next((each for _, each in launchers_of(line[0])), None)
    own: list[str] = []
    for words in _arguments(objects(package, "runtimeArguments"), launcher, inputs):
        flag = words[0].partition("=")[0]
        role = launcher.roles.get(flag) if launcher else None
        if role in ("package", "script", "index"):
            if role != "package" or package_name(words[-1], "pypi") != name:
                raise Unusable(f"its {flag} would run something else than the package")
            line += [flag, f"{words[-1].partition(']')[0]}]" if "]" in words[-1] else name]
            line[-1] += f"{'==' if kind == 'pypi' else sign}{version}" if version else ""
            operand = []
        elif launcher and flag in launcher.switches | launcher.valued:
            line += [] if words[0] in runner["line"] else words
        elif words[0] not in runner["line"] and (not operand or not _names(words[0], name)):
            own += words
    operand = operand or ([own.pop(0)] if own and not own[0].startswith("-") else [name])
    given = _arguments(objects(package, "packageArguments"), None, inputs)
    own += [word for words in given for word in words]
    return [*line, *operand, *runner.get("before_arguments", "").split() * bool(own), *own]


def _names(word: str, package: str) -> bool:
    return word == package or word.startswith((f"{package}@", f"{package}:", f"{package}=="))


def _arguments(listed: list[Fields], launcher: Launcher | None, inputs: Inputs) -> list[list[str]]:
    """The words of each argument that is to be written."""
    found: list[list[str]] = []
    waiting: list[str] = []
    for argument in listed:
        flag = text_of(argument, "name") if argument.get("type") != "positional" else ""
        if "$" in flag:
            raise Unusable("an argument's name holds a '$'")
        is_bare = flag and not argument.keys() & {"value", "default", "placeholder", "format"}
        if is_bare and launcher and flag in launcher.valued and not argument.get("isRequired"):
            waiting = [flag]  # Older files list an option's value as the next argument.
            continue
        if flag and _is_switch(argument, bool(is_bare and launcher and flag in launcher.switches)):
            found.append([flag])
        elif value := inputs.value(argument, flag or text_of(argument, "valueHint")):
            found.append([flag, value] if flag else [*waiting, value])
        waiting = []
    return found


def _is_switch(argument: Fields, of_launcher: bool) -> bool:
    is_boolean = argument.get("format") == "boolean" and not argument.get("value")
    return of_launcher or bool(is_boolean and argument.get("isRequired"))
