"""Reduces the text of CM_DUMP_BATCH to what each batch does, in a form that two drivers can agree on.

The drivers spread the same state over different commands and batches. So an effect holds, for each dispatch, the
commands that start its threads and the state that those find. For each gap before, between and after the dispatches it
holds the other commands, and the flushes that have come before each command whose place among them matters."""
import re
from collections.abc import Iterator

Fields = dict[str, int]
Effect = dict[tuple[str, str], Fields]  # by place, such as "dispatch 1", and the item's name

LAUNCHES = ("MEDIA_OBJECT", "MEDIA_OBJECT_WALKER", "GPGPU_WALKER")
STATE = ("PIPELINE_SELECT", "STATE_BASE_ADDRESS", "STATE_COMPUTE_MODE", "STATE_SIP", "GPGPU_CSR_BASE_ADDRESS",
         "MEDIA_VFE_STATE", "MEDIA_CURBE_LOAD", "MEDIA_INTERFACE_DESCRIPTOR_LOAD")
NEED_FLUSHES = ("PIPELINE_SELECT", "STATE_BASE_ADDRESS", "MEDIA_VFE_STATE", "MEDIA_INTERFACE_DESCRIPTOR_LOAD",
                "MI_CONDITIONAL_BATCH_BUFFER_END", "MI_BATCH_BUFFER_END")
TABLE_ENTRIES = ("SURFACE_STATE", "MEDIA_SURFACE_STATE", "SAMPLER_STATE", "SAMPLER8X8_STATE")
L3_REGISTERS = (0x7034, 0xB134)
GENERAL_REGISTERS = range(0x2600, 0x2680)  # the operands of MI_MATH, which no thread sees
FLUSHES = "flushes before "
REGISTER_DWORDS = 8


def items_of(batch: str) -> Iterator[tuple[str, Fields]]:
    """Each command or state as a name and its fields. Data counts as fields."""
    for name, fields, data in re.findall(r"^[0-9a-f]{12} (\S+)(.*)((?:\n +.*)*)", batch, re.M):
        values = {field: int(value or "1", 0) for field, value in re.findall(r"(\w+)(?:=(\S+))?", fields)}
        yield name, values | {f"dword{i}": int(dword, 16) for i, dword in enumerate(data.split())}


def without_unused_deltas(fields: Fields) -> Fields:
    """Intel's runtime leaves an earlier task's dependency vectors behind those that the mask enables."""
    if "scoreboard_deltas" not in fields:
        return fields
    vectors = fields.get("scoreboard_mask", 0).bit_length()
    return fields | {"scoreboard_deltas": fields["scoreboard_deltas"] % 256**vectors}


class Context:
    """Follows the batches of one i915 context, whose state lasts from one to the next."""

    def __init__(self) -> None:
        self.state: dict[str, Fields] = {"registers": {}}
        self.curbe: list[int] = []
        self.kernels: dict[int, dict[str, Fields]] = {}  # each descriptor, with its surfaces and samplers
        self.kernel: dict[str, Fields] = {}
        self.begin_batch()

    def begin_batch(self) -> None:
        self.effect: Effect = {}
        self.dispatches = 0
        self.objects = 0  # MEDIA_OBJECTs in the current dispatch
        self.begin_gap()

    def begin_gap(self) -> None:
        self.flushes: Fields = {}
        self.unused_state: dict[str, Fields] = {}

    def record_in_gap(self, name: str, fields: Fields) -> None:
        self.effect[f"gap {self.dispatches}", name] = dict(fields)

    def flush(self, fields: Fields) -> None:
        """An invalidation, or a write, is worth more once an earlier command has flushed."""
        if "post_sync" in fields:
            self.record_in_gap(FLUSHES + "write", self.flushes)
            self.record_in_gap("write", {"post_sync": 1})
        has_flushed = "data_flush" in self.flushes
        for bit in fields.keys() - {"address", "address_sign", "data", "post_sync"}:
            self.flushes[bit] = 1
            if has_flushed and bit.endswith("_invalidate"):
                self.flushes[f"{bit}_after_flush"] = 1

    def curbe_of(self, descriptor: Fields, has_groups: bool) -> Fields:
        threads = descriptor["group_threads"] if has_groups else 1
        regs = descriptor.get("cross_thread_regs", 0) + threads * descriptor.get("per_thread_regs", 0)
        start = descriptor.get("curbe_offset_regs", 0) * REGISTER_DWORDS
        return {f"dword{i}": dword for i, dword in enumerate(self.curbe[start:start + regs * REGISTER_DWORDS])}

    def begin_dispatch(self, name: str, fields: Fields) -> None:
        self.record_in_gap(FLUSHES + "threads", self.flushes)
        kernel = self.kernels[fields.get("descriptor", 0)]
        curbe = self.curbe_of(kernel["INTERFACE_DESCRIPTOR"], name == "GPGPU_WALKER")
        for item, values in (self.state | kernel | {"CURBE": curbe}).items():
            self.effect[f"dispatch {self.dispatches}", item] = dict(values)
        self.dispatches += 1
        self.objects = 0
        self.begin_gap()

    def record_in_dispatch(self, name: str, fields: Fields) -> None:
        self.effect[f"dispatch {self.dispatches - 1}", name] = fields

    def launch(self, name: str, fields: Fields, previous: str) -> None:
        if not name == previous == "MEDIA_OBJECT":
            self.begin_dispatch(name, fields)
        self.record_in_dispatch(f"{name}[{self.objects}]" if name == "MEDIA_OBJECT" else name, fields)
        self.objects += 1

    def load(self, name: str, fields: Fields) -> bool:
        """Takes in state that a command points to. False for a command."""
        if name == "CURBE":
            self.curbe = list(fields.values())
        elif name == "INDIRECT_DATA":
            self.record_in_dispatch(name, fields)
        elif match := re.fullmatch(r"INTERFACE_DESCRIPTOR\[(\d+)\]", name):
            self.kernel = self.kernels[int(match[1])] = {"INTERFACE_DESCRIPTOR": fields}
        elif name == "SAMPLER8X8_STATE":
            # A scaler's dwords 3 and 4 are for skin tones, but for these two fields.
            self.kernel[name] = fields | {"tap_mode": fields["dword3"] >> 28 & 3, "shuffle": fields["dword4"] >> 11 & 1}
        elif name.startswith(TABLE_ENTRIES):
            self.kernel[name] = fields
        else:
            return False
        return True

    def load_register(self, register: int, value: int) -> None:
        if register in L3_REGISTERS:
            self.record_in_gap(FLUSHES + "L3", self.flushes)
        if register not in GENERAL_REGISTERS:
            self.state["registers"][hex(register)] = value

    def execute(self, name: str, fields: Fields) -> None:
        is_dummy = name == "MEDIA_VFE_STATE" and "media_state_clear" in self.flushes
        if name in NEED_FLUSHES and not is_dummy:
            self.record_in_gap(FLUSHES + name, self.flushes)
        if name == "PIPE_CONTROL":
            self.flush(fields)
        elif name == "MEDIA_STATE_FLUSH":
            self.flushes["second_media_flush" if "media_flush" in self.flushes else "media_flush"] = 1
            self.flushes |= {f"media_flush_{option}": 1 for option in fields}
        elif name == "MI_LOAD_REGISTER_IMM":
            self.load_register(fields["reg"], fields.get("value", 0))
        elif name in STATE:
            self.state[name] = self.unused_state[name] = {"present": 1} | without_unused_deltas(fields)
        else:
            self.record_in_gap(name, {"present": 1} | fields)

    def run(self, batch: str) -> Effect:
        self.begin_batch()
        previous = ""
        for name, fields in items_of(batch):
            if name in LAUNCHES:
                self.launch(name, fields, previous)
            elif not self.load(name, fields):
                self.execute(name, fields)
            previous = name
        for name, fields in self.unused_state.items():
            self.record_in_gap(f"unused {name}", fields)
        return self.effect


def effects_of(dump: str) -> list[Effect]:
    """Of the batches that start threads."""
    context = Context()
    effects = [context.run(batch) for batch in re.split(r"^batch ", dump, flags=re.M)]
    return [effect for effect in effects if ("dispatch 0", "INTERFACE_DESCRIPTOR") in effect]
