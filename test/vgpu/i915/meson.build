foreach name : ['execbuffer', 'objects']
  tests += {'name': 'i915/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
