add_languages('cpp', native: false)
cmocka = dependency('cmocka')
test_inc = include_directories('.')

# The folders add rows of {'name': 'suite/test', 'sources': files(), 'dependencies': []}, and if they need them
# 'depends', 'c_args' and 'timeout'.
tests = []
test_env = environment({
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'CM_CACHE_DIR': meson.current_build_dir() / 'cache',
  'FREI0R_PATH': meson.project_build_root() / 'src/plugins',
  'GST_PLUGIN_PATH': meson.project_build_root() / 'src/plugins',
  'GST_REGISTRY': meson.current_build_dir() / 'gstreamer-registry',
})
test_env.prepend('PATH', meson.project_build_root() / 'src/cli')

# A test that links the library's parts looks for their companions beside itself.
test_companions = []
foreach companion : [vgpu_module, jit_compiler, igc_helper]
  test_companions += custom_target(input: companion, output: '@PLAINNAME@', build_by_default: true,
    command: ['ln', '-srf', '@INPUT@', '@OUTPUT@'])
endforeach

subdir('support')
subdir('kernels')
subdir('util')
subdir('gen')
subdir('drm')
subdir('hal')
subdir('isa_loader')
subdir('vgpu')
subdir('compiler/jit')
subdir('device')
subdir('surface')
subdir('task')
subdir('queue')
subdir('corpus')
subdir('filter')
subdir('cli')
subdir('fuzz')
subdir('plugins')
subdir('docs')
subdir('scripts')
subdir('piglit')
subdir('cxx')
subdir('install')

# Under `cmrt node` the runtime opens a render node through libdrm. With `meson test --setup node` any test runs so;
# those listed always run a second time there.
add_test_setup('node', exe_wrapper: [cmrt.full_path(), 'node', '--device', 'virtual:skl', '--'],
  exclude_suites: ['install', 'node'])
also_on_node = ['cxx/copies', 'cxx/kernels', 'cxx/spaces', 'cxx/tasks', 'device/device', 'hal/faults', 'hal/threads',
  'queue/events', 'surface/dmabuf', 'surface/manager', 'surface/transfer', 'task/opencl', 'task/tasks']

foreach row : tests
  program = executable(row['name'].underscorify(), row['sources'],
    c_args: row.get('c_args', []),
    include_directories: test_inc,
    dependencies: [cmocka, row['dependencies']])
  test(row['name'], program, suite: row['name'].split('/')[0], env: test_env,
    depends: [test_companions, row.get('depends', [])], timeout: row.get('timeout', 300))
  if row['name'] in also_on_node
    test('node/' + row['name'], cmrt, args: ['node', '--device', 'virtual:skl', '--', program], suite: 'node',
      env: test_env, depends: [test_companions, node_module, row.get('depends', [])], timeout: row.get('timeout', 300))
  endif
endforeach
