foreach name : ['bans', 'execbuffer', 'fences', 'objects', 'reserved']
  tests += {'name': 'i915/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
tests += {'name': 'i915/addresses', 'sources': files('addresses.c'), 'dependencies': [isa_loader, test_kernels, vgpu]}
