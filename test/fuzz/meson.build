# Each target is NAME.c here, with what it needs.
fuzz_targets = {
  'batches': [vgpu],
  'cisa': [cisa_writer, isa_loader],
  'instructions': [eu_rig],
  'ioctls': [vgpu],
  'y4m': [y4m],
  'zebin': [isa_loader],
}

foreach name, needs : fuzz_targets
  tests += {'name': 'fuzz/' + name, 'sources': files(name + '.c', 'replay.c'), 'dependencies': [needs, util]}
  if get_option('fuzzers')
    executable(name, name + '.c', include_directories: test_inc, dependencies: [needs, cmocka],
      link_args: '-fsanitize=fuzzer')
  endif
endforeach
