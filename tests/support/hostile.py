"""A recording with markup, links and terminal escapes in every field that is shown anywhere."""

from support.claude import Script, tool
from support.data import write_lines

MARKUP = '<b>bold</b><img src="file:///tmp/x.png"> [red]rich[/red]'
TEXT = f"{MARKUP} ![picture](file:///tmp/x.png) [link](file:///tmp/x) \x1b[31m\x1b]0;title\x07 \x9b2J needle_4711"
ESCAPES = "\x1b\x07\x9b"


def hostile_recording(folder):
    script = Script()
    script.user(TEXT, cwd=TEXT)
    for number in range(4):
        thinking = {"type": "thinking", "thinking": TEXT}
        script.reply(thinking, TEXT, tool(f"t{number}", TEXT if number % 2 else "Read", file_path=TEXT))
        script.lines[-1]["message"]["model"] = TEXT
        script.result(f"t{number}", f"{TEXT}\n" * 60, error=number == 3)
        script.size += 2500
    script.compact(MARKUP, trigger=TEXT)
    script.reply(TEXT, tool("late", "Bash", command="cat needle_4711"), size=1200)
    script.result("late", TEXT)
    script.reply(TEXT)
    path = write_lines(folder / "hostile.jsonl", [*script.lines, {"type": "custom-title", "customTitle": TEXT}])
    with path.open("a", encoding="utf-8") as file:
        file.write(f"{TEXT}\n")
    return path
