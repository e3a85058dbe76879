hal_lib = static_library('hal', files(
    'build.c',
    'dump.c',
    'hal.c',
    'hints.c',
    'objects.c',
    'pattern.c',
    'payload.c',
    'pipeline.c',
    'plan.c',
    'pool.c',
    'scoreboard.c',
    'state.c',
    'submit.c',
    'times.c',
    'walker.c',
  ),
  dependencies: gem, pic: true)
hal = declare_dependency(link_with: hal_lib, dependencies: gem)
