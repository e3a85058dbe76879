foreach name : plugin_names
  tests += {'name': 'plugins/' + name, 'sources': files(name + '.c'), 'dependencies': [corpus, shell],
    'depends': [cmrt, plugins]}
endforeach
