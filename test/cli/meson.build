foreach name : ['commands', 'denoise']
  tests += {'name': 'cli/' + name, 'sources': files(name + '.c'),
    'dependencies': [cisa_writer, corpus, shell], 'depends': cmrt}
endforeach
