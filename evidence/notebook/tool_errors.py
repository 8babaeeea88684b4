"""Finds the cell and the line that an error is about."""

import re

from tool_cells import EXERCISE, Cells, answer_in, as_in_the_cell, edited_cells, read

# As nvcc prints it, or g++.
ERROR = r"^(?:\./)?(\w+\.cu)[(:](\d+)[\d:)]*: [a-z ]*error[^:\n]*: (.*)"
NOT_CODE = r"""//.*|/\*(?s:.*?)(?:\*/|\Z)|"(?:\\.|[^"\n])*"|'\\?.'"""
FAILED_CALL = r"(\w+) gave cuda\w+.* at line (\d+)"


def code_of(text: str) -> str:
    """The text without its comments and strings, but with all of its lines."""
    return re.sub(NOT_CODE, lambda found: "\n" * found[0].count("\n"), text)


def line_at_fault(text: str, number: int, message: str) -> int:
    """nvcc notices a missing ; only when it reads the next line of code."""
    lines = code_of(text).split("\n")[: number - 1]
    earlier = [k for k, line in enumerate(lines, start=1) if line.strip()]
    if message == 'expected a ";"' and earlier:
        is_open = lines[earlier[-1] - 1].rstrip()[-1] not in ";{}"
        return earlier[-1] if is_open else number
    return number


def is_changed_here(name: str, cells: Cells) -> bool:
    """Whether the cell that is running has put lines of its own into that file."""
    return name != EXERCISE and cells[name] != read(name)


def place_of(name: str, cells: Cells, number: int = 0) -> str:
    if is_changed_here(name, cells):
        return "In the lines of code in this cell"
    return f"In the cell {name}" + (f", line {number}" if number else "")


def first_error(output: str, cells: Cells) -> str:
    """The compiler's first error. The later ones often only follow from it."""
    own = [name for name in (EXERCISE, *edited_cells(cells)) if name in cells]
    for name in own:  # for a brace, the compiler blames other lines
        code = code_of(cells[name])
        if extra := code.count("}") - code.count("{"):
            fault = "there is a } too many" if extra > 0 else "a } is missing"
            return f"{place_of(name, cells)}: {fault}."
    found = re.search(ERROR, output, re.M)
    if not found:
        found = re.search(r".*(error|undefined reference).*", output)
        return found[0] if found else output[-500:]

    name, message = found[1], found[3]
    text = as_in_the_cell(cells[name])
    number = line_at_fault(text, int(found[2]), message)
    answer = answer_in(cells[name]) if name == EXERCISE else {}
    if answer and number > max(answer):
        return (
            f"In the cell {name}, after your lines: {message}\n"
            f"The cause is probably in your lines, {min(answer)} to {max(answer)}."
        )
    line = text.split("\n")[number - 1]
    hint = "" if name in own or not own else f"\nThe cause may be in {', '.join(own)}."
    if number in answer and re.search(r"\bweight\b", code_of(line)):
        hint = "\nUse w in your lines. It is the number, and weight is a std::optional."
    if re.search(r"\b(cout|cerr)\b", code_of(line)):
        hint = "\nUse printf here. It prints a size_t with %zu, and a double with %g."
    return f"{place_of(name, cells, number)}: {message}\n{line}{hint}"


def explain_cuda_error(output: str, cells: Cells) -> None:
    if re.search("(?i)no ?kernel ?image", output):  # the error's name, or its words
        print("This GPU cannot run the build. Choose a T4 in the notebook's settings.")
        return
    # The error gives a function and a line, so look for a cell that has both.
    for function, number in re.findall(FAILED_CALL, output)[-1:]:
        call = "cudaGetLastError" if function == "launch" else function
        names = []
        for name, text in cells.items():
            lines = as_in_the_cell(text).split("\n")[int(number) - 1 :]
            if re.match(rf" *CUDA_CHECK\(\s*{call}\(", "\n".join(lines)):
                names.append(name)
        if names:
            print(f"That call is in the cell {' or '.join(names)}, line {number}.")
