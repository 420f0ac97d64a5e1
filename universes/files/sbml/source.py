"""Opens an SBML file with libsbml, and refuses by name whatever a system of rates cannot hold."""

import importlib
from collections.abc import Iterator
from typing import Any
from xml.parsers import expat

from ....errors import WorldFileError, quoted

MAX_BYTES = 5_000_000
_MAX_DEPTH = 200  # libsbml reads nested elements by recursion.
_CONVERTERS = ("expandFunctionDefinitions", "promoteLocalParameters")
_CORE_MATH = "l3v2extendedmath"  # libsbml treats this part of the core as a package.
_LONGEST_CAUSE = 300


def libsbml() -> Any:
    try:
        return importlib.import_module("libsbml")
    except ImportError:
        raise WorldFileError(
            "Reading SBML needs the extra `sbml`: in a clone, pip install '.[sbml]'"
        ) from None


def _check_xml(text: str) -> None:
    """Refuse what is not plain XML. Without a document type there are no entities, so none is fetched."""
    parser, depth = expat.ParserCreate(), 0

    def enter(*_: object) -> None:
        nonlocal depth
        if (depth := depth + 1) > _MAX_DEPTH:
            raise WorldFileError(f"line {parser.CurrentLineNumber}: it is nested too deeply")

    def leave(*_: object) -> None:
        nonlocal depth
        depth -= 1

    def refuse_document_type(*_: object) -> None:
        raise WorldFileError("it has a DOCTYPE, which SBML does not use and which may name external entities")

    parser.StartElementHandler, parser.EndElementHandler = enter, leave
    parser.StartDoctypeDeclHandler = refuse_document_type
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise WorldFileError(f"not XML: {error}") from None


def _check_log(document: Any) -> None:
    errors = (document.getError(index) for index in range(document.getNumErrors()))
    if error := next((each for each in errors if each.isError() or each.isFatal()), None):
        cause = " ".join(error.getMessage().strip().splitlines()[-1].split())[:_LONGEST_CAUSE]
        raise WorldFileError(f"line {error.getLine()}: not valid SBML: {error.getShortMessage()}. {cause}")


def _packages(document: Any) -> Iterator[str]:
    # In earlier levels, libsbml offers packages for annotations, which are no part of the model.
    if document.getLevel() >= 3:
        known = (document.getPlugin(index).getPackageName() for index in range(document.getNumPlugins()))
        yield from (name for name in known if name != _CORE_MATH)
        yield from map(document.getUnknownPackagePrefix, range(document.getNumUnknownPackages()))


def _unsupported(model: Any) -> Iterator[str]:
    if model.getNumEvents():
        yield "events"
    if model.getNumConstraints():
        yield "constraints"
    if any(rule.isAlgebraic() for rule in model.getListOfRules()):
        yield "algebraic rules"
    if any(reaction.getFast() for reaction in model.getListOfReactions()):
        yield "fast reactions"


def open_document(data: bytes) -> Any:
    """A libsbml document with a model that has no function definitions and no local parameters.

    Raises `WorldFileError`, whose message does not name the file.
    """
    try:
        text = data.decode("utf-8-sig").lstrip()
    except UnicodeDecodeError as error:
        raise WorldFileError(f"not UTF-8 text, which SBML must be ({error.reason})") from None
    _check_xml(text)
    document = libsbml().readSBMLFromString(text)
    if package := next(_packages(document), None):
        raise WorldFileError(f"it uses the package {quoted(package)}, and SBML packages are not supported")
    _check_log(document)
    if (model := document.getModel()) is None:
        raise WorldFileError("it holds no model")
    if features := [*_unsupported(model)]:
        raise WorldFileError(f"it has {' and '.join(features)}, which are not supported")
    for name in _CONVERTERS:
        options = libsbml().ConversionProperties()
        options.addOption(name, True)
        if document.convert(options) != libsbml().LIBSBML_OPERATION_SUCCESS:
            _check_log(document)
            raise WorldFileError(f"libsbml could not apply {name} to it")
    return document
