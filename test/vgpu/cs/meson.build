foreach name : ['order', 'commands', 'backlog']
  tests += {'name': 'cs/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
