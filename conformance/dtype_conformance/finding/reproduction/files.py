"""The lines of a reproduction that make a call's file, and that print what a saver wrote."""

import shlex
from pathlib import PurePosixPath

from dtype_conformance.finding.reproduction.limit import require_short
from dtype_conformance.targets.worker import c_abi
from dtype_reference.dtypes import lookup_any
from dtype_reference.files.header import Tensors
from dtype_spec.calls import Call
from dtype_spec.disk import contents, file_name, is_saving
from dtype_spec.tensor_files import File, Pieces, length_of

# A folder of its own, so that no model of the user's is overwritten.
FOLDER = PurePosixPath("repro_files")
_MAIN, _LAST_PRINT = "int main(void) {\n", "    fflush(stdout);\n"

_Files = dict[PurePosixPath, Pieces]


def with_paths(calls: list[Call]) -> list[Call]:
    """Each call with the path that its file gets here, if it has a file."""
    return [
        Call(call.op, call.args | {"path": str(path)}) if path else call
        for call, path in zip(calls, _paths(calls), strict=True)
    ]


def with_files(language: str, text: str, calls: list[Call]) -> str:
    """`text` makes the calls, and prints the answer of the last."""
    files: _Files = {}
    folders: set[PurePosixPath] = set()
    paths = _paths(calls)
    for call, path in zip(calls, paths, strict=True):
        if path:
            folders.add(path.parent)
            for name, pieces in contents(call.args["path"], call.args["format"]).items():
                require_short(sum(len(piece) for piece in pieces if isinstance(piece, bytes)))
                files[path.parent / name] = pieces
    if not folders:
        return text
    folders.update(parent for path in files for parent in path.parents[:-1])
    saved = str(paths[-1]) if is_saving(calls[-1]) else None
    write = {"python": _in_python, "c": _in_c, "sh": _in_sh}[language]
    return write(text, sorted(map(str, folders)), files, saved)


def _paths(calls: list[Call]) -> list[PurePosixPath | None]:
    """An earlier call has a folder of its own, as it had in the check."""
    folders = [*(FOLDER / f"call-{number}" for number in range(1, len(calls))), FOLDER]
    return [
        folder / file_name(call.args["format"]) if isinstance(call.args.get("path"), File) else None
        for folder, call in zip(folders, calls, strict=True)
    ]


def _in_python(text: str, folders: list[str], files: _Files, saved: str | None) -> str:
    lines = ["import os", "", *(f"os.makedirs({folder!r}, exist_ok=True)" for folder in folders)]
    for path, pieces in files.items():
        lines.append(f"with open({str(path)!r}, 'wb') as file:")
        for piece in pieces or (b"",):
            is_zeros = isinstance(piece, int)
            lines.append(
                f"    file.seek({piece!r}, 1)" if is_zeros else f"    file.write({piece!r})"
            )
        if pieces and isinstance(pieces[-1], int):
            lines.append("    file.truncate()")
    if saved:
        text = text.removesuffix("print(result)").removesuffix("result = None\n")
        text += f"print(open({saved!r}, 'rb').read())"
    return "\n".join([*lines, "", text])


def _in_sh(text: str, folders: list[str], files: _Files, saved: str | None) -> str:
    lines = [f"mkdir -p {shlex.join(folders)}"]
    for path, pieces in files.items():
        name = shlex.quote(str(path))
        lines.append(f": > {name}")
        for index, piece in enumerate(pieces, 1):
            if isinstance(piece, int):
                lines.append(
                    f"dd if=/dev/null of={name} bs=1 seek={length_of(pieces[:index])} 2>&-"
                )
            else:
                lines.append(f"printf '{_escaped(piece)}' >> {name}")
    return "\n".join([*lines, text, *([f"od -c {saved}"] if saved else [])])


def _in_c(text: str, folders: list[str], files: _Files, saved: str | None) -> str:
    lines = [f"mkdir({_string(folder)}, 0777);" for folder in folders]
    lines += ["FILE *file;"]
    for path, pieces in files.items():
        lines.append(f'file = fopen({_string(str(path))}, "wb");')
        for piece in pieces:
            if isinstance(piece, bytes):
                lines.append(f'fwrite("{_escaped(piece)}", 1, {len(piece)}, file);')
            elif piece:
                lines.append(f"fseek(file, {piece - 1}, SEEK_CUR), fputc(0, file);")
        lines.append("fclose(file);")
    start = "".join(f"    {line}\n" for line in lines)
    text = text.replace(_MAIN, _MAIN + start, 1)
    if saved:
        dump = f'    file = fopen("{saved}", "rb");\n'
        dump += '    for (int byte; file && (byte = fgetc(file)) != EOF;) printf("%02x ", byte);\n'
        text = text.replace(_LAST_PRINT, dump + _LAST_PRINT, 1)
    return text.replace("#include <stdlib.h>\n", "#include <stdlib.h>\n#include <sys/stat.h>\n", 1)


def c_tensors(variable: str, tensors: Tensors, allocate: str) -> list[str]:
    """Each tensor's data is allocated on its own, so that an access past its end is seen."""
    lines = [f"dtp_tensor {variable}[{max(len(tensors), 1)}];"]
    for index, (name, (dtype, shape, data)) in enumerate(tensors.items()):
        require_short(len(data))
        kind = list(c_abi.KINDS.values())[c_abi.kind_of(dtype)]
        parts = [
            _string(name),
            f"&(dtp_dtype){{{_string(dtype)}, {kind}, {lookup_any(dtype).bits}}}",
            f"(size_t[]){{{', '.join(map(str, shape)) or 0}}}, {len(shape)}",
            f'memcpy({allocate}({len(data)}), "{_escaped(data)}", {len(data)}), {len(data)}',
        ]
        lines.append(f"{variable}[{index}] = (dtp_tensor){{{', '.join(parts)}}};")
    return lines


def _string(text: str) -> str:
    return f'"{_escaped(text.encode())}"'


def _escaped(data: bytes) -> str:
    """As a string of C and a format of the shell's printf both read it."""
    return "".join(
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "\"'\\?%-" else f"\\{byte:03o}"
        for byte in data
    )
