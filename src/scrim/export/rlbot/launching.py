"""What sets a bot up and starts it on another PC, and what builds it for RLBot's botpack."""

import pprint
from collections.abc import Collection
from pathlib import PurePosixPath

import tomlkit

from scrim.games.rocket.rlbot import OWN_PYTHON

SPEC = "bot.spec"

# Windows has a `python` on its PATH that only opens the Store, so each candidate is tried out.
SETUP_CMD = r"""@echo off
rem Makes the folder venv, with all that the bot needs. Python need not be on the PATH.
setlocal
cd /d "%~dp0"
set FOUND=
for %%V in (12 11 13 14) do call :try "%LOCALAPPDATA%\Programs\Python\Python3%%V\python.exe"
for %%V in (12 11 13 14) do call :try "%ProgramFiles%\Python3%%V\python.exe"
for %%V in (3.12 3.11 3) do call :try py -%%V
call :try python
if not defined FOUND goto missing
%FOUND% -m venv --clear venv
if errorlevel 1 goto failed
venv\Scripts\python.exe -m pip install -r requirements.txt
if errorlevel 1 goto failed
echo The bot is ready. Add this folder in RLBot.
pause
exit /b 0

:missing
echo This bot needs Python {pythons}. To get it, run: winget install Python.Python.3.12
:failed
echo The bot is not set up. Mend the fault above, and run this again.
pause
exit /b 1

:try
if defined FOUND goto :eof
%* -c "import sys; sys.exit(sys.version_info[1] not in range(11, {beyond}))" >nul 2>nul
if "%errorlevel%"=="0" set FOUND=%*
goto :eof
"""
RUN_CMD = rf"""@echo off
rem RLBot runs this. Before setup.cmd has been run, it tries Scrim's Python or the PATH's.
setlocal
cd /d "%~dp0"
set "BOT_PYTHON=python"
if defined {OWN_PYTHON} set "BOT_PYTHON=%{OWN_PYTHON}%"
if exist venv\Scripts\python.exe set "BOT_PYTHON=venv\Scripts\python.exe"
"%BOT_PYTHON%" bot.py
set CODE=%errorlevel%
if not "%CODE%"=="0" if not exist venv echo To set this bot up, run setup.cmd in its folder.
exit /b %CODE%
"""
RUN_SH = f"""# RLBot runs this. Without a venv, it tries Scrim's Python or the PATH's.
[ -x venv/bin/python ] && exec venv/bin/python bot.py
exec "${{{OWN_PYTHON}:-python3}}" bot.py
"""
# RLBot's builder, bob, runs `pyinstaller bot.spec` and takes the one file in dist/.
SPEC_TEXT = """# PyInstaller makes one executable of the bot with this.
DATA = {data}
HIDDEN = {hidden}

found = Analysis(
    ["bot.py"],
    pathex=[SPECPATH],
    datas=DATA,
    hiddenimports=HIDDEN,
    excludes={excluded},
)
EXE(PYZ(found.pure), found.scripts, found.binaries, found.datas, name="{slug}", upx=False)
"""


def launchers(pythons: str, newest: int | None) -> dict[str, str]:
    """`newest` is the last minor version of Python 3 that will do."""
    setup = SETUP_CMD.format(pythons=pythons, beyond=(newest or 98) + 1)
    windows = {"setup.cmd": setup, "run.cmd": RUN_CMD}
    return {name: text.replace("\n", "\r\n") for name, text in windows.items()} | {
        "run.sh": RUN_SH,
        ".gitignore": "venv/\nbuild/\ndist/\n__pycache__/\n",
        ".gitattributes": "* -text\n",  # neither shell reads the other's line ends
    }


def build_files(
    slug: str, data: Collection[str], hidden: Collection[str], excluded: Collection[str]
) -> dict[str, str]:
    """`data` are the files that the bot reads, and `hidden` the modules that it finds by name."""
    pairs = [(place, str(PurePosixPath(place).parent)) for place in sorted(data)]
    spec = SPEC_TEXT.format(
        data=pprint.pformat(pairs),
        hidden=pprint.pformat(sorted(hidden)),
        excluded=sorted(excluded),
        slug=slug,
    )
    builder = {"builder_type": "pyinstaller", "entry_file": SPEC}
    project = {"project_name": slug, "bot_configs": ["bot.toml"], "builder_config": builder}
    return {SPEC: spec, "bob.toml": tomlkit.dumps({"config": [project]})}
