foreach name : ['commands', 'denoise']
  tests += {'name': 'cli/' + name, 'sources': files(name + '.c'), 'c_args': libmfx_define,
    'dependencies': [cisa_writer, corpus, shell], 'depends': cmrt}
endforeach
