gen_lib = static_library('gen', files(
    'commands.c',
    'decode.c',
    'dump.c',
    'eu_compaction.c',
    'eu_encoding.c',
    'eu_ops.c',
    'eu_restrictions.c',
    'format.c',
    'l3.c',
    'layouts.c',
    'pci_ids.c',
    'platform.c',
    'refusal.c',
    'tiling.c',
  ),
  # The runtime needs only some of the tables, and its linker drops the others' sections.
  c_args: ['-ffunction-sections', '-fdata-sections'], dependencies: util, pic: true)
gen = declare_dependency(link_with: gen_lib, dependencies: util)
