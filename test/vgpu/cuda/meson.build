foreach name : ['grid', 'mirror', 'residency']
  tests += {'name': 'cuda' / name, 'sources': files(name + '.c'), 'dependencies': [vgpu]}
endforeach

tests += {'name': 'cuda/engine', 'sources': files('engine.c'), 'dependencies': [rig, workloads]}
tests += {'name': 'cuda/ptx', 'sources': files('ptx.c'), 'c_args': libmfx_define, 'dependencies': [corpus, shell],
  'depends': cmrt, 'timeout': 900}
