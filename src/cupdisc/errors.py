"""The errors that a user can mend. Each names the file, the cause and the fix."""

from importlib.util import find_spec


class InputError(Exception):
    """A file, array or option that cupdisc cannot use."""


class UnreachableError(InputError):
    """A file that could not be opened at all, which a later try may mend."""


class NotInstalledError(InputError):
    """What a package that is not installed would mend."""


class NothingDrawnError(InputError):
    """A mask that lacks a structure which every picture has."""


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Stop with the install command unless the optional `modules` are there."""
    if missing := [module for module in modules if find_spec(module) is None]:
        raise NotInstalledError(
            f'{purpose} needs {", ".join(missing)}. In cupdisc\'s folder, run: pip install ".[{extra}]"'
        )


def require_training() -> None:
    require_extra("train", "This", "torch", "timm", "accelerate", "onnx")


def raise_all(problems: list[str]) -> None:
    """Stop with every problem at once, if there is any."""
    if problems:
        raise InputError("\n".join(problems if len(problems) == 1 else [f"{len(problems)} problems:", *problems]))


def explain(error: InputError | OSError) -> str:
    if isinstance(error, InputError):
        return str(error)
    where = f"{error.filename}: " if error.filename else ""
    return f"{where}{error.strerror or error}. Check the path, its permissions and the free space, then run it again."
