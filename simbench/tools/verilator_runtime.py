"""The part of a Verilator simulation that is the same for every design, built once for each toolchain.

`libsimulate.so` is Verilator's runtime with cocotb's main loop, and `simulate` a program that only calls it.
It loads the design from `libdesign.so`, which therefore links against nothing.
"""

import importlib.metadata
import os
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from simbench.core.files import write_files
from simbench.core.process import require_success
from simbench.core.trials import ERROR_MARK, Toolchain

LIBRARY = "libdesign.so"
PROGRAM, SIMULATOR = "simulate", "libsimulate.so"
HEADER, CLANG_HEADER = "precompiled.h", "clang.pch"

_RUNTIME_SOURCES = ("", "_dpi", "_vpi", "_threads", "_timing", "_random", "_probdist", "_vcd_c", "_cov*")
_QUEUE_FUNCTION = re.compile(
    r"^(?<!>\n)(?=(?:static )?inline [^{;]*VlQueue<(?:[CSIQ]Data|std::string)>[^{;]*\{)", re.MULTILINE
)

# cocotb's main loop is written against a class Vtop; ours forwards to whichever Design is loaded.
_DESIGN = """
#pragma once
#include <cstdint>
class VerilatedVcdC;
struct Design {
    virtual ~Design() {}
    virtual void eval_step() = 0;
    virtual void eval_end_step() = 0;
    virtual bool eventsPending() = 0;
    virtual uint64_t nextTimeSlot() = 0;
    virtual void final() = 0;
    virtual void trace(VerilatedVcdC*, int) {}
};
"""
_VTOP = f"""
#include <dlfcn.h>
#include <cstdio>
#include <cstdlib>
#include "design.h"
struct Vtop {{
    Design* design;
    explicit Vtop(const char* name) {{
        void* library = dlopen("../build/{LIBRARY}", RTLD_LAZY | RTLD_GLOBAL);
        void* make = library ? dlsym(library, "make_design") : nullptr;
        if (!make) std::puts(dlerror()), std::exit(127);
        design = reinterpret_cast<Design* (*)(const char*)>(make)(name);
    }}
    ~Vtop() {{ delete design; }}
    void eval_step() {{ design->eval_step(); }}
    void eval_end_step() {{ design->eval_end_step(); }}
    bool eventsPending() {{ return design->eventsPending(); }}
    uint64_t nextTimeSlot() {{ return design->nextTimeSlot(); }}
    void final() {{ design->final(); }}
    void trace(VerilatedVcdC* file, int levels) {{ design->trace(file, levels); }}
}};
int main_loop(int argc, char** argv);
extern "C" void simulate(int argc, char** argv) {{ std::exit(main_loop(argc, argv)); }}
"""
_MAIN = 'extern "C" void simulate(int, char**);\nint main(int argc, char** argv) { simulate(argc, argv); }\n'
FORWARDING = """
#include "design.h"
struct Loaded : Design {
    Vdesign top;
    explicit Loaded(const char* name) : top{name} {}
    void eval_step() override { top.eval_step(); }
    void eval_end_step() override { top.eval_end_step(); }
    bool eventsPending() override { return top.eventsPending(); }
    uint64_t nextTimeSlot() override { return top.nextTimeSlot(); }
    void final() override { top.final(); }
#ifdef SIMBENCH_WAVES
    void trace(VerilatedVcdC* file, int levels) override { top.trace(file, levels); }
#endif
};
extern "C" Design* make_design(const char* name) { return new Loaded{name}; }
"""

# Verilator calls this for each $error, $fatal, $stop and failed assertion.
MARKING_HEADER = "errors.h"
MARKING_FLAGS = ("-DVL_USER_STOP_MAYBE", "-include", MARKING_HEADER)
MARKING_ERRORS = f"""
#include <cstdio>
void vl_stop(const char* file, int line, const char* scope);
inline void vl_stop_maybe(const char* file, int line, const char* scope, bool may_go_on) {{
    std::puts("{ERROR_MARK}");
    if (!may_go_on) vl_stop(file, line, scope);
}}
"""


def own_libraries(toolchain: Toolchain) -> str:
    """A linker flag. The path that conda gave the compiler is wrong once the cache has moved."""
    return f"-Wl,-rpath,{Path(toolchain.cxx).parents[1] / 'lib'}"


def compiler(toolchain: Toolchain, runtime: Path) -> list[str]:
    return [toolchain.cxx, "-fcoroutines", "-pipe", *_shared_flags(toolchain, runtime)]


def clang(toolchain: Toolchain, runtime: Path) -> list[str]:
    """Three times as fast as GCC on a design, but without coroutines in C++14."""
    prefix, target = Path(toolchain.bin).parent, Path(toolchain.cxx).name.removesuffix("-c++")
    return [
        *(toolchain.clang, "--no-default-config", "--driver-mode=g++", f"--target={target}"),
        *(f"--sysroot={prefix / target / 'sysroot'}", f"--gcc-toolchain={prefix}"),
        *("-Wno-everything", "-fbracket-depth=4096", *_shared_flags(toolchain, runtime)),
    ]


def _shared_flags(toolchain: Toolchain, runtime: Path) -> list[str]:
    """C++14, because each later standard's library adds templates that every compilation pays for."""
    include = f"{toolchain.home}/include"
    return [
        *("-std=gnu++14", "-faligned-new", "-fPIC", "-w", "-fcf-protection=none", "-fno-stack-protector"),
        *("-DVERILATOR=1", "-DVM_VPI=1", f"-I{include}", f"-I{include}/vltstd", f"-I{runtime}"),
    ]


def cocotb_folder() -> Path:
    return Path(str(importlib.metadata.distribution("cocotb").locate_file("cocotb")))


def build_runtime(toolchain: Toolchain, folder: Path) -> None:
    print("simbench: compiling Verilator's runtime, once", file=sys.stderr)
    cxx = compiler(toolchain, folder)

    def run(command: list[str]) -> None:
        require_success(*command, cwd=folder, failure="cannot build Verilator's runtime")

    write_files(
        folder, {"design.h": _DESIGN, "Vtop.h": _VTOP, "main.cpp": _MAIN, MARKING_HEADER: MARKING_ERRORS}
    )
    _write_header(toolchain, folder)
    sources = [
        file
        for name in _RUNTIME_SOURCES
        for file in Path(toolchain.home).glob(f"include/verilated{name}.cpp")
    ]
    sources.append(cocotb_folder() / "share/lib/verilator/verilator.cpp")
    flags = ("-O1", "-fno-semantic-interposition", "-DVM_TRACE=1", "-Dmain=main_loop", *MARKING_FLAGS)
    commands = [[*cxx, *flags, "-c", str(source)] for source in sources]
    commands.append([*cxx, "-O0", "-x", "c++-header", HEADER, "-o", f"{HEADER}.gch"])
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        list(pool.map(run, commands))
    objects = [f"{source.stem}.o" for source in sources]
    if toolchain.clang:
        # The headers' own functions are compiled here, once. Their text is embedded, as the cache may move.
        once = ("-fpch-instantiate-templates", "-fpch-codegen", "-Xclang", "-fmodules-embed-all-files")
        (folder / "clang.h").write_text('#include "verilated.h"\n#include "verilated_dpi.h"\n')
        run([*clang(toolchain, folder), *once, "-x", "c++-header", "clang.h", "-o", CLANG_HEADER])
        run([*clang(toolchain, folder), "-c", CLANG_HEADER, "-o", "headers.o"])
        objects.append("headers.o")
    linking = [own_libraries(toolchain), "-pthread", "-Wl,--no-as-needed,--allow-shlib-undefined"]
    libraries = [f"-L{cocotb_folder() / 'libs'}", "-lcocotbvpi_verilator", "-lm", "-ldl", "-lrt"]
    run([*cxx, "-shared", *linking, *objects, *libraries, "-o", SIMULATOR])
    run([*cxx, *linking, "main.cpp", "-L.", "-lsimulate", "-Wl,-rpath,$ORIGIN", "-o", PROGRAM])
    for temporary in objects:
        (folder / temporary).unlink()


def _write_header(toolchain: Toolchain, folder: Path) -> None:
    """GCC instantiates the templates that a precompiled header uses again in every compilation.

    Half of them serve Verilator's functions on queues, which cost nothing once they are templates too.
    """
    headers = folder / "lazy"
    headers.mkdir()
    for name in ("verilated.h", "verilated_funcs.h"):
        text = Path(toolchain.home, "include", name).read_text()
        (headers / name).write_text(_QUEUE_FUNCTION.sub("template <class = void> ", text))
    (folder / HEADER).write_text('#include "lazy/verilated.h"\n')
