"""Where our batches differ from Intel's, and why: (platform and task, ITEM.field, reason), the first two as patterns.

The field of a flush begins with "our" or "their", for the driver that has it. A flush that only Intel's has is the
kind that hardware might miss, so each of those has a reason of its own."""

CM = r"^\w+ (?!opencl)"
SURFACE = r"(MEDIA_)?SURFACE_STATE\[\d+\]"
SAMPLER = r"SAMPLER_STATE\[0\]"
DESCRIPTOR = "INTERFACE_DESCRIPTOR"
FLUSH = r"flushes before \w+"
FLUSH_AT_END = r"flushes before (write|MI_\w*BATCH_BUFFER_END)"
INVALIDATE = r"_invalidate(_after_flush)?"

KNOWN = [
    # Where things lie
    ("", r"STATE_BASE_ADDRESS\.\w+_(base|base_sign|size)", "each driver lays out its own heaps"),
    ("", rf"({DESCRIPTOR}|{SAMPLER}|MEDIA_\w+_LOAD|GPGPU_WALKER)\.\w*offset", "the same"),
    ("", rf"({SURFACE}|MI_CONDITIONAL_BATCH_BUFFER_END)\.address(_sign)?", "each driver allocates its own memory"),
    ("bdw sampler nv12", rf"{SURFACE}\.chroma_row", "ours starts on a row of tiles, as Intel's does from Gen9"),
    ("opencl mixed", r"INDIRECT_DATA\.dword1[0145]", "the addresses of the buffer and of private memory"),
    ("opencl scratch", r"INDIRECT_DATA\.dword[89]", "the address of the buffer"),
    ("pointer", r"CURBE\.dword[01]", "the same"),
    ("(icl|tgl) (argb|.*pattern|vme)", r"SURFACE_STATE\[(9|13)\]\.tiling",
     "our software scoreboard is linear; a kernel names its entries by x and y either way"),
    ("pattern [58]|per-thread|opencl", r"MI_BATCH_BUFFER_START\..*", "all our commands are in one buffer"),
    ("per-thread", r"MEDIA_OBJECT\[\d\]\.dword[02]|MEDIA_CURBE_LOAD\.bytes|MEDIA_VFE_STATE\.curbe_regs",
     "we send the argument at its place in its register; Intel's packs it, and adds moves to the kernel"),

    # Completion
    (CM, r"(MI_STORE_DATA_IMM|MI_NOOP)\..*", "a tag for reusing heaps; ours belong to the batch"),
    ("condition", r"MI_(MATH|LOAD_REGISTER_\w+|STORE_REGISTER_MEM)\..*",
     "Intel's computes whether to write its tag and timestamp; we write ours, and erase it if the task goes on"),
    ("opencl", r"write\.post_sync|flushes before MI_BATCH_BUFFER_END\.their notify",
     "we always take timestamps, and wait through the kernel driver, which adds its own interrupt"),

    # Flushes that only Intel's has
    (CM, rf"{FLUSH}\.their vf{INVALIDATE}", "no media command uses the vertex cache"),
    (CM, rf"{FLUSH_AT_END}\.their (constant|instruction|state){INVALIDATE}",
     "we invalidate before the next threads start, and a write by a command goes through none of these caches"),
    ("bdw (?!opencl)", r"flushes before write\.their media_flush", "ours comes after the write, at the batch's very end"),
    ("skl opencl", rf"{FLUSH}\.their depth_flush", "nothing in our context draws"),
    ("opencl", r"flushes before (MEDIA_INTERFACE_DESCRIPTOR_LOAD|threads)\.their media_flush",
     "needed only behind an earlier walker, and each of ours has one"),

    # Flushes that only ours has. None of them is a stall between threads that Intel's lets overlap.
    ("", rf"{FLUSH}\.our (constant|texture){INVALIDATE}", "earlier threads may have written what later ones read"),
    ("opencl", rf"{FLUSH}\.our (instruction|state){INVALIDATE}", "we use the heaps' memory again for every task"),
    ("opencl", rf"{FLUSH}\.our (stall|data_flush|render_target_flush|wait_post_syncs)",
     "we flush as Intel's CM runtime does"),
    (CM, r"flushes before write\.our (stall|data_flush|render_target_flush|wait_post_syncs)",
     "our first timestamp has its flush in a command before it"),
    ("tgl", rf"{FLUSH}\.our hdc_flush", "we also flush the data port wherever threads' writes must become visible"),
    ("bdw", rf"{FLUSH}\.our pixel_stall", "our invalidation stalls, which on Gen8 needs such a companion"),
    ("", rf"{FLUSH}\.our (second_)?media_flush",
     "we follow the manuals' workarounds 0240 and 0243, and flush after a list of threads on every generation"),
    ("opencl|condition", rf"unused MEDIA_VFE_STATE\..*|{FLUSH}\.our (indirect_state_disable|media_state_clear)",
     "wherever a batch may end, we do what Intel's CM runtime does at its last command"),

    # Caches and power
    ("", r"STATE_BASE_ADDRESS\.\w+_mocs", "we cache all heaps alike; Intel's leave most uncached"),
    ("bdw", rf"{SURFACE}\.mocs", "Gen8 has no table of settings: we take write-back in all caches"),
    ("opencl", rf"{SURFACE}\.(mocs|coherent)",
     "Intel's driver puts buffers in host memory that it keeps coherent; we flush at the batch's end"),
    ("opencl", r"STATE_COMPUTE_MODE\..*|registers\.0xe5f4",
     "we keep the kernel driver's coherency mode, as Intel's CM runtime does"),
    ("opencl", r"registers\.0x(7034|b134)", "we partition the L3 cache as Intel's CM runtime does"),
    ("icl (?!opencl)", r"registers\.0x7034", "Intel's clears the bit of Wa_1406697149, which i915 sets"),
    ("icl", r"registers\.0xb0a4",
     "we write the default of media-driver's mhw_render_g11_X.h, to undo an earlier task's L3 preset"),
    ("opencl", r"PIPELINE_SELECT\.sampler_clock_gating", "we leave the clock on, as Intel's CM runtime does"),
    ("icl (?!opencl)|tgl", rf"{SURFACE}\.no_tap_discard",
     "we forbid this shortcut for every image, as Intel's OpenCL driver does on Gen11 for those with alpha"),

    # Preemption
    ("opencl|tgl", r"(GPGPU_CSR_BASE_ADDRESS|STATE_SIP)\..*|registers\.0x2248",
     "we have no system routine to save a thread in mid-run, and leave Gen8's preemption to the kernel driver"),
    ("skl|icl|tgl", rf"registers\.0x2580|{DESCRIPTOR}\.no_thread_preemption", "so we ask for preemption between groups"),
    ("opencl", r"registers\.0xe4(04|8c)", "we keep the thread arbitration that the kernel driver chose"),

    # What Intel's drops
    ("analytics convolver|scaler yuy2", rf"{SURFACE}\.mirror", "it ignores CM_SURFACE_MIRROR"),
    ("tgl vme cropped", rf"{SURFACE}\.(width|height)_minus_1", "on Gen12 it ignores SetVmeSurfaceStateParam"),

    # Fields without effect
    ("scaler", r"SAMPLER8X8_STATE\.dword([3-9]|1[02-5])", "the sharpener's tuning for skin tones, which both leave off"),
    ("scaler (yuy2|argb)|analytics", rf"{SURFACE}\.chroma_siting_v", "these formats have no rows without chroma"),
    ("tgl", r"STATE_BASE_ADDRESS\.stateless_one_gpu", "it concerns memory that several GPUs share"),
    ("pattern 6", r"MEDIA_OBJECT_WALKER\.\w+_loops_minus_1", "Intel's asks for more loops than hold threads"),
    ("opencl|sampler|scaler|analytics", rf"{DESCRIPTOR}\.(binding|sampler)_count", "hints for prefetching, which must be off on Gen11"),
    ("tgl (?!opencl)", rf"{DESCRIPTOR}\.per_thread_regs", "Intel's also loads the register that pads the arguments"),
    ("(icl|tgl) opencl", r"MEDIA_VFE_STATE\.threads_minus_1", "Intel's claims 8 threads for an EU that has 7"),
    ("icl opencl", r"PIPELINE_SELECT\.mask", "Intel's also writes bit 6, which powers VME; its CM runtime does not"),
    ("(icl|tgl) (?!opencl)", rf"{SURFACE}\.unorm_color_pipe", "it concerns only render targets"),
    ("opencl", rf"{SURFACE}\.select_\w+", "a raw buffer has no channels"),
    ("opencl|sampler", rf"{SAMPLER}\.(max_lod|mip_filter|lod_preclamp)", "our images have one level"),
    ("sampler", rf"{SAMPLER}\.(border_color_8_bit|shadow_function)",
     "the form of a border colour that these samplers do not use, and a comparison that only sample_c makes"),
    ("opencl mixed", r"INDIRECT_DATA\.dword11[3-9]", "the local ids of lanes that the last thread does not run"),
    ("opencl scratch", r"GPGPU_WALKER\.right_mask", "Intel's also enables lanes beyond the 16 that a thread has"),
    ("opencl", r"MEDIA_VFE_STATE\.stack_size", "no kernel uses the hardware's stack; calls keep theirs in private memory"),
    ("opencl", r"STATE_BASE_ADDRESS\.dword[0-3]", "we have no bindless surfaces or samplers"),
]

# These need not occur in every run, or with every version of Intel's drivers.
OCCASIONAL = [
    ("bdw", rf"{SURFACE}\.clear_\w+", "padding on Gen8, which Intel's CM runtime leaves unset"),
    ("opencl mixed", r"INDIRECT_DATA\.dword12[0-7]", "padding, which Intel's leaves unset"),
    ("opencl", rf"{DESCRIPTOR}\.keep_denormals",
     "the kernel sets the mode in cr0 itself, so Intel's driver stopped doing it (compute-runtime, commit 2d01bdec81)"),
]
