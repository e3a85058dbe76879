"""Where our batches differ from Intel's, and why: (platform and task, ITEM.field, reason), the first two as patterns."""

CM = "frames|groups|pattern"
SURFACE = r"SURFACE_STATE\[\d+\]"
DESCRIPTOR = r"INTERFACE_DESCRIPTOR\[0\]"

KNOWN = [
    # Where things lie
    ("", r"STATE_BASE_ADDRESS\.\w+_(base|base_sign|size)", "each driver lays out its own heaps"),
    ("", rf"({DESCRIPTOR}|SAMPLER_STATE\[0\]|MEDIA_\w+_LOAD|GPGPU_WALKER\[0\])\.\w*offset", "the same"),
    ("", rf"{SURFACE}\.address(_sign)?", "each driver allocates its own memory"),
    ("opencl", r"INDIRECT_DATA\.dword1[0145]", "the addresses of the buffer and of private memory"),
    ("frames|opencl|(icl|tgl) pattern", rf"{SURFACE}\.(tiling|pitch_minus_1)",
     "our 2D surfaces are linear unless the caller asks for tiles"),
    ("pattern [58]|opencl", r"MI_BATCH_BUFFER_START\..*", "all our commands are in one buffer"),

    # Completion
    (CM, r"(MI_STORE_DATA_IMM|MI_NOOP) after\..*", "a tag for reusing heaps; ours belong to the batch"),
    ("opencl", r"PIPE_CONTROL (before\.post_sync|after\.notify)",
     "we always take timestamps, and wait through the kernel driver, which adds its own interrupt"),

    # Caches
    ("", r"STATE_BASE_ADDRESS\.\w+_mocs", "we cache all heaps alike; Intel's leave most uncached"),
    ("bdw", rf"{SURFACE}\.mocs", "Gen8 has no table of settings: we take write-back in all caches"),
    ("opencl", rf"{SURFACE}\.(mocs|coherent)",
     "Intel's driver puts buffers in host memory that it keeps coherent; we flush at the batch's end"),
    (CM, r"PIPE_CONTROL after\.\w+_invalidate", "we invalidate at a batch's start"),
    (CM, r"PIPE_CONTROL before\.vf_invalidate", "no media command uses the vertex cache"),
    ("", r"PIPE_CONTROL before\.texture_invalidate", "an earlier task may have written what this one samples"),
    ("opencl", r"PIPE_CONTROL before\.(constant|instruction|state)_invalidate",
     "we use the heaps' memory again for every task"),
    ("opencl", r"PIPE_CONTROL \w+\.(render_target_flush|wait_post_syncs)", "we flush as Intel's CM runtime does"),
    ("tgl", r"PIPE_CONTROL \w+\.hdc_flush", "we also flush the data port wherever threads' writes must become visible"),
    ("opencl", r"STATE_COMPUTE_MODE\..*|registers\.0xe5f4",
     "we keep the kernel driver's coherency mode, as Intel's CM runtime does"),
    ("opencl", r"PIPE_CONTROL before\.depth_flush", "nothing in our context draws"),
    ("icl (frames|groups|pattern)", r"registers\.0x7034", "Intel's clears the bit of Wa_1406697149, which i915 sets"),
    ("icl", r"registers\.0xb0a4",
     "we write the default of media-driver's mhw_render_g11_X.h, to undo an earlier task's L3 preset"),
    ("opencl", r"registers\.0x(7034|b134)", "we partition the L3 cache as Intel's CM runtime does"),

    # Workarounds
    ("opencl", r"MEDIA_VFE_STATE after\..*|PIPE_CONTROL after\.(indirect_state_disable|media_state_clear)",
     "we end every batch as Intel's CM runtime does"),
    ("opencl", r"MEDIA_STATE_FLUSH\.present", "needed only behind an earlier walker, and each of ours has one"),
    ("(icl|tgl) (groups|pattern [58])", r"MEDIA_STATE_FLUSH after\.present",
     "we flush after these threads on every generation, as Intel's OpenCL driver does"),
    ("opencl", r"PIPELINE_SELECT\.sampler_clock_gating", "we leave the clock on, as Intel's CM runtime does"),
    ("icl opencl", rf"{SURFACE}\.no_tap_discard",
     "Intel's OpenCL driver sets it for images with alpha (image_gen11.cpp); we leave it clear, as its CM runtime does"),

    # Preemption
    ("opencl|tgl groups", r"(GPGPU_CSR_BASE_ADDRESS|STATE_SIP)\..*|registers\.0x2248",
     "we have no system routine to save a thread in mid-run, and leave Gen8's preemption to the kernel driver"),
    ("groups|opencl", rf"registers\.0x2580|{DESCRIPTOR}\.no_thread_preemption",
     "so we ask for preemption between groups"),
    ("opencl", r"registers\.0xe4(04|8c)", "we keep the thread arbitration that the kernel driver chose"),

    # Fields without effect
    ("tgl", r"STATE_BASE_ADDRESS\.stateless_one_gpu", "it concerns memory that several GPUs share"),
    ("pattern 6", r"MEDIA_OBJECT_WALKER\[0\]\.\w+_loops_minus_1", "Intel's asks for more loops than hold threads"),
    ("opencl", rf"{DESCRIPTOR}\.(binding|sampler)_count", "hints for prefetching, which Intel's CM runtime leaves 0 too"),
    ("tgl frames", rf"{DESCRIPTOR}\.per_thread_regs", "Intel's also loads the register that pads the arguments"),
    ("(icl|tgl) opencl", r"MEDIA_VFE_STATE\.threads_minus_1", "Intel's claims 8 threads for an EU that has 7"),
    ("icl opencl", r"PIPELINE_SELECT\.mask", "bit 6 powers motion estimation, which we do not use"),
    ("(icl|tgl) (frames|groups|pattern)", rf"{SURFACE}\.unorm_color_pipe", "it concerns only render targets"),
    ("opencl", rf"{SURFACE}\.select_\w+", "a raw buffer has no channels"),
    ("opencl", r"SAMPLER_STATE\[0\]\.(max_lod|mip_filter)", "our images have one level"),
    ("opencl", r"INDIRECT_DATA\.dword11[3-9]", "the local ids of lanes that the last thread does not run"),
    ("opencl", r"INDIRECT_DATA\.dword12[0-7]", "padding, which Intel's leaves unset"),
    ("opencl", r"MEDIA_VFE_STATE\.stack_size", "no kernel uses the hardware's stack; calls keep theirs in private memory"),
    ("opencl", r"STATE_BASE_ADDRESS\.dword[0-3]", "we have no bindless surfaces or samplers"),
]

# These need not occur in every run, or with every version of Intel's drivers.
OCCASIONAL = [
    ("bdw", rf"{SURFACE}\.clear_\w+", "padding on Gen8, which Intel's CM runtime leaves unset"),
    ("opencl", rf"{DESCRIPTOR}\.keep_denormals",
     "the kernel sets the mode in cr0 itself, so Intel's driver stopped doing it (compute-runtime, commit 2d01bdec81)"),
]
