foreach name : ['order', 'commands', 'run_ahead']
  tests += {'name': 'cs/' + name, 'sources': files(name + '.c'), 'dependencies': vgpu}
endforeach
