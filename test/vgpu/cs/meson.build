foreach name : ['order', 'commands']
  tests += {'name': 'cs/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
