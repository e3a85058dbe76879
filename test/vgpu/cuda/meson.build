foreach name : ['grid', 'mirror', 'residency']
  tests += {'name': 'cuda' / name, 'sources': files(name + '.c'), 'dependencies': [vgpu]}
endforeach

tests += {'name': 'cuda/engine', 'sources': files('engine.c'), 'dependencies': [rig, workloads]}
tests += {'name': 'cuda/ptx', 'sources': files('ptx.c'), 'dependencies': [corpus, shell], 'depends': cmrt,
  'c_args': [libmfx_define, '-DASSEMBLE_PATH="@0@"'.format(meson.current_source_dir() / 'assemble'),
    '-DADDRESSING_PATH="@0@"'.format(meson.current_source_dir() / '../jit/addressing.cl')], 'timeout': 3600}
