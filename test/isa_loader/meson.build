tests += {'name': 'isa_loader/corpus', 'sources': files('corpus.c'), 'dependencies': corpus}
tests += {'name': 'isa_loader/cisa', 'sources': files('cisa.c'), 'dependencies': [cisa_writer, isa_loader]}
