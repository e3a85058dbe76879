#!/usr/bin/env python3
"""Holds our C++ headers against one of Intel's. Every name is taken from that header by clang, not from a list.

    intel_headers.py old|new INTEL_INCLUDE SOURCE_DIR LIBCMRT CLANG COMPILER...
"""
import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

WHICH, INTEL, SOURCE, LIBRARY, COMPILER = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3]), sys.argv[4], sys.argv[6:]
FLAGS = subprocess.check_output(["pkg-config", "--cflags", "libdrm"], text=True).split()
FLAGS += ["-D_X86INTRIN_H_INCLUDED", "-D__X86INTRIN_H"]  # that header would take half of the time
CLANG = [sys.argv[5], "-std=c++17", "-w", "-xc++", f"-I{INTEL}", *FLAGS]

# Include guards, helpers of Intel's own macros, and the hardware state of VEBOX, which no call takes.
LEFT_OUT = re.compile(r"_H_+$|_DEFINED__$|^SURFACE_INDEX$|^_NAME_|^__CODEGEN|^[P_]?VEBOX_|CM_VEBOX_PARAM_|"
                      r"_ENTRIES_G75$")

# Where the two headers disagree we follow the new one.
EXPECTED_DIFFERENCES = {
    "old": {"__INTEL_MDF", "BOOL", "PBOOL", "INT64", "UINT64", "CM_MAX_1D_SURF_WIDTH", "CM_VA_SURFACE_NOT_SUPPORTED",
            "CM_PLATFORM_NOT_SUPPORTED", "CM_DEVICE_CREATE_OPTION_DEFAULT", "SKL_L3_PLANE"},
    "new": set(),
}[WHICH]

CLIENTS = {"old": ["test/cxx/old_client.cpp"], "new": ["test/cxx/new_client.cpp", "examples/classes.cpp"]}[WHICH]

PROBES = """
#include <cm_rt.h>
#include <cstddef>
#include <type_traits>
#include <typeinfo>
static void bytes(const char *name, const void *data, size_t size)
{
    printf("%s ", name);
    for (size_t i = 0; i < size; i++)
        printf("%02x", static_cast<const unsigned char *>(data)[i]);
    puts("");
}
template <class T> constexpr bool is_plain = std::is_fundamental_v<std::remove_pointer_t<std::remove_all_extents_t<T>>>;
template <class T> const char *plain_name() { return is_plain<T> ? typeid(T).name() : ""; }
#define CONSTANT(name) printf(#name " %lld\\n", static_cast<long long>(name));
#define VARIABLE(name) bytes(#name, &name, sizeof name);
#define TYPE(name) printf(#name " %zu %zu %s\\n", sizeof(name), alignof(name), plain_name<name>());
#define MEMBER(type, path) \\
    printf(#type "." #path " %zu %zu %s\\n", offsetof(type, path), sizeof(type::path), plain_name<decltype(type::path)>());
#define BITS(type, path) { type v; memset(&v, 0, sizeof v); v.path = decltype(v.path)(-1); bytes(#type "." #path, &v, sizeof v); }
"""


def run(command, source=None):
    result = subprocess.run(command, input=source, text=True, capture_output=True, check=False)
    assert result.returncode == 0, "\n".join(line for line in result.stderr.splitlines() if re.search("error|undefined", line))
    return result.stdout


class Header:
    """The macros and the top-level declarations of Intel's header."""

    def __init__(self):
        self.macros = {}
        includes, own = [], False
        for line in run([*CLANG, "-E", "-dD", "-dI", "-"], "#include <cm_rt.h>").splitlines():
            if marker := re.match(r'# \d+ "(.*)"', line):
                own = Path(marker[1]).parent == INTEL
            elif own and (include := re.match(r"#include <.*>", line)):
                includes.append(include[0])
            elif own and (macro := re.match(r"#define (\w+)(.*)", line)) and not LEFT_OUT.search(macro[1]):
                self.macros[macro[1]] = macro[2]
        # The namespace tells clang what to dump, so all else is included before it.
        includes += [f'#define CM_RT_API\n#include "{path}"' for path in INTEL.glob("cm_hw_vebox_*.h")]
        source = "\n".join([*includes, "namespace intel_cm {", "#include <cm_rt.h>", "}"])
        dump = run([*CLANG, "-fsyntax-only", "-Xclang", "-ast-dump=json", "-Xclang", "-ast-dump-filter=intel_cm", "-"], source)
        self.declarations = list(flatten(json.loads(dump.replace("intel_cm::", ""))))

    def named(self, *kinds):
        return [d for d in self.declarations if d["kind"] in kinds and not LEFT_OUT.search(d.get("name", "_H_"))]

    def interfaces(self):
        return [d for d in self.named("CXXRecordDecl") if d["tagUsed"] == "class" and "inner" in d]

    def callables(self):
        """Pairs of a class's name, or None, and a declaration."""
        yield from ((None, f) for f in self.named("FunctionDecl") if not children(f, "TemplateArgument"))
        for interface in self.interfaces():
            yield from ((interface["name"], m) for m in children(interface, "CXXMethodDecl"))


def children(node, *kinds):
    return [child for child in node.get("inner", []) if child.get("kind") in kinds and not child.get("isImplicit")]


def flatten(scope):
    for node in scope.get("inner", []):
        yield from flatten(node) if node["kind"] == "LinkageSpecDecl" else [node]


def member_probes(name, record, prefix=""):
    unnamed = None
    for node in record.get("inner", []):
        if node["kind"] == "CXXRecordDecl" and "name" not in node:
            unnamed = node
        elif node["kind"] == "FieldDecl" and re.search(r"\((unnamed|anonymous) ", node["type"]["qualType"]):
            yield from member_probes(name, unnamed, prefix + (node["name"] + "." if "name" in node else ""))
        elif node["kind"] == "FieldDecl" and not re.fullmatch(r"Reserved\d{3,}", node["name"]):  # a line number
            yield f"{'BITS' if node.get('isBitfield') else 'MEMBER'}({name}, {prefix}{node['name']})"


def constant_probes(header):
    constants = {c["name"] for enum in header.named("EnumDecl") for c in children(enum, "EnumConstantDecl")}
    types = {d["name"] for d in header.named("TypedefDecl", "CXXRecordDecl")}
    yield from (f"CONSTANT({name})" for name in sorted(constants))
    for name, text in header.macros.items():
        words = set(re.findall(r"\b[A-Za-z_]\w*", text))
        if re.fullmatch(r" [\w\s()<|*-]+", text) and words <= constants | set(header.macros):
            yield f"CONSTANT({name})" if not words & {"__cdecl"} else ""
        elif text.strip() in types:
            yield f"TYPE({name})"
        else:  # two of Intel's have a stray "=" or ",", so only the name can be compared
            yield f"#ifndef {name}\n(void){name};\n#endif"


def layout_probes(header):
    aliases = {d["type"]["qualType"].split()[-1]: d["name"] for d in reversed(header.named("TypedefDecl"))}
    yield from (f"TYPE({d['name']})" for d in header.named("TypedefDecl"))
    yield from (f"VARIABLE({d['name']})" for d in header.named("VarDecl"))
    yield "TYPE(SurfaceIndex)"
    yield "TYPE(SamplerIndex)" if WHICH == "new" else ""
    for record in header.named("CXXRecordDecl"):
        if record["tagUsed"] != "class":
            name = aliases.get(record["name"], record["name"])
            yield f"TYPE({name})"
            yield from member_probes(name, record)


def build(include, source, program, *libraries):
    run([*COMPILER, "-std=c++17", "-w", f"-I{include}", *FLAGS, "-xc++", "-", "-xnone", "-o", program, *libraries], source)


def constants_and_layouts_equal_intels(header, work):
    source = PROBES + "int main() {\n" + "\n".join([*constant_probes(header), *layout_probes(header)]) + "\n}"
    facts = []
    for include in INTEL, SOURCE / "include":
        build(include, source, work / "facts")
        facts.append(dict(line.split(" ", 1) for line in run([work / "facts"]).splitlines()))
    theirs, ours = facts
    assert len(theirs) > 400, f"only {len(theirs)} facts were found"
    unexpected = {name for name in theirs if theirs[name] != ours[name]} ^ EXPECTED_DIFFERENCES
    assert not unexpected, "\n".join(f"{name}: Intel's {theirs[name]}, ours {ours[name]}" for name in sorted(unexpected))
    return f"{len(theirs)} compared, {len(EXPECTED_DIFFERENCES)} differ on purpose"


def every_method_links(header, work):
    source, count = "#include <cm_rt.h>\nint main() {}\n", 0
    for owner, function in header.callables():
        parameters = children(function, "ParmVarDecl")
        declared = [f"{owner} *object"] if owner else []
        declared += [f"{p['type']['qualType']} a{i}" for i, p in enumerate(parameters)]
        result = function["type"]["qualType"].split("(")[0]
        required = sum("init" not in p for p in parameters)
        for length in range(required, len(parameters) + 1):
            call = f"{'object->' if owner else ''}{function['name']}({', '.join(f'a{i}' for i in range(length))})"
            source += f"{result} call{count}_{length}({', '.join(declared)}) {{ {'' if result == 'void ' else 'return'} {call}; }}\n"
        count += 1
    assert count > 60, f"only {count} methods were found"
    build(SOURCE / "include", source, work / "calls", LIBRARY, "-Wl,--allow-shlib-undefined")
    return f"{count} functions and methods"


def the_porting_page_names_every_method(header, _):
    sections = (SOURCE / "docs/porting.md").read_text().split("\n### ")
    missing = [f"{owner}::{function['name']}" for owner, function in header.callables()
               if not function["name"].startswith("operator") and
               not any(re.search(rf"\b{owner or 'Functions'}\b", s.splitlines()[0]) and f"`{function['name']}`" in s for s in sections)]
    assert not missing, " ".join(missing)
    return ""


def the_clients_compile_against_intels(*_):
    run([*COMPILER, "-fsyntax-only", "-Wall", "-Werror", "-DEXPECT_INTELS_HEADER", "-isystem", INTEL, *FLAGS,
         *(SOURCE / client for client in CLIENTS)])
    return ""


def main():
    cases = [constants_and_layouts_equal_intels, every_method_links, the_porting_page_names_every_method,
             the_clients_compile_against_intels]
    print(f"1..{len(cases)}")
    header = Header() if (INTEL / "cm_rt.h").exists() else None
    failed = False
    with tempfile.TemporaryDirectory() as work:
        for number, case in enumerate(cases, 1):
            try:
                note = case(header, Path(work)) if header else f"SKIP there is no {INTEL}/cm_rt.h"
                print(f"ok {number} - {case.__name__}" + (f" # {note}" if note else ""))
            except AssertionError as error:
                failed = True
                print(f"not ok {number} - {case.__name__}", *(f"# {line}" for line in str(error).splitlines()), sep="\n")
    return failed


sys.exit(main())
