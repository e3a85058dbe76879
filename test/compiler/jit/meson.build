tests += {'name': 'jit/addressing', 'sources': [files('addressing.c'), embed_kernels.process('addressing.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/fast_paths', 'sources': [files('fast_paths.c'), embed_kernels.process('fast_paths.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/sub_groups', 'sources': [files('sub_groups.c'), embed_kernels.process('sub_groups.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/tiling', 'sources': [files('tiling.c'), embed_kernels.process('tiling.cl')],
  'dependencies': [corpus, workloads], 'depends': cmrt}
tests += {'name': 'jit/optimisations', 'sources': files('optimisations.c'), 'dependencies': [eu_rig, corpus]}

# It belongs to the suite of what needs NVIDIA's tools.
tests += {'name': 'cuda/ptx', 'sources': files('ptx.c'), 'dependencies': [corpus, shell], 'depends': cmrt,
  'c_args': ['-DASSEMBLE_PATH="@0@"'.format(meson.current_source_dir() / 'assemble'),
    '-DADDRESSING_PATH="@0@"'.format(meson.current_source_dir() / 'addressing.cl')], 'timeout': 3600}
