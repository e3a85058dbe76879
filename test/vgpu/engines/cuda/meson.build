foreach name : ['device_copy', 'grid', 'residency']
  tests += {'name': 'cuda' / name, 'sources': files(name + '.c'), 'dependencies': [vgpu]}
endforeach

tests += {'name': 'cuda/engine', 'sources': files('engine.c'), 'dependencies': [rig, workloads]}
