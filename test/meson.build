add_languages('cpp', native: false)
cmocka = dependency('cmocka')
test_inc = include_directories('.', '../src')

# The folders add rows of {'name': 'suite/test', 'sources': files(), 'dependencies': []}, and if they need them
# 'depends', 'c_args' and 'timeout'.
tests = []
# The tests that this build cannot run, by name, each with the reason.
skipped = {}
no_vgpu = 'the virtual GPU is not built (-Dvgpu=false)'
no_jit = 'the JIT is not built (-Djit=false)'
test_env = environment({
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'CM_CACHE_DIR': meson.current_build_dir() / 'cache',
  # Most tests are of compiled code, which their small inputs would never reach.
  'CM_OPTIMIZE': 'first',
  'FREI0R_PATH': meson.project_build_root() / 'src/plugins',
  'GST_PLUGIN_PATH': meson.project_build_root() / 'src/plugins',
  'GST_REGISTRY': meson.current_build_dir() / 'gstreamer-registry',
})
test_env.prepend('PATH', meson.project_build_root() / 'src/cli')

# A test that links the library's parts looks for their companions beside itself.
test_companions = []
companions = [igc_helper, cm_compiler]
companions += vgpu_module
companions += jit_compiler
foreach companion : companions
  test_companions += custom_target(input: companion, output: '@PLAINNAME@', build_by_default: true,
    command: ['ln', '-srf', '@INPUT@', '@OUTPUT@'])
endforeach

# Intel's assembler: the one that `scripts/install-intel compiler` unpacks, else the system's.
intel_folder = run_command('../scripts/install-intel', '--folder', check: true).stdout().strip()
iga64 = find_program('iga64', dirs: intel_folder / 'compiler/usr/bin')
test_env.set('IGA64', iga64.full_path())

# Where the system's packages put Intel's drivers.
system_libdir = dependency('libva').get_variable('libdir')

# Intel's first CM runtime, as scripts/test unpacks it.
old_runtime_root = meson.project_source_root() / 'unpacked/bookworm/libcmrt1'

subdir('support')
subdir('kernels')
subdir('util')
subdir('gen')
subdir('drm')
subdir('hal')
subdir('isa_loader')
subdir('vgpu')
subdir('compiler/cm')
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
subdir('programs')
subdir('cxx')
subdir('igfxcmrt')
subdir('install')
subdir('parts')

# Under `cmrt node` the runtime opens a render node through libdrm. With `meson test --setup node` any test runs so;
# those listed always run a second time there.
add_test_setup('node', exe_wrapper: [cmrt.full_path(), 'node', '--device', 'virtual:skl', '--allow-resets', '--'],
  exclude_suites: ['install', 'node'])
also_on_node = ['cxx/copies', 'cxx/kernels', 'cxx/spaces', 'cxx/tasks', 'device/device', 'hal/faults', 'hal/threads',
  'queue/events', 'queue/sharing', 'surface/dmabuf', 'surface/manager', 'surface/transfer', 'task/opencl', 'task/tasks']
# These make the GPU hang or fault on purpose.
resets_on_node = ['device/device', 'hal/faults', 'queue/events', 'queue/sharing', 'surface/manager', 'task/tasks']

# Names of suites or of tests, for the smaller builds. All others need the virtual GPU, with any engine.
need_no_vgpu = ['gen', 'isa_loader', 'parts', 'util', 'fuzz/cisa', 'fuzz/y4m', 'fuzz/zebin', 'hal/pattern',
  'task/print_format']
need_jit = ['cpu', 'cuda', 'jit', 'eu/random', 'units/engines']

foreach row : tests
  suite = row['name'].split('/')[0]
  lacks_vgpu = not have_vgpu and suite not in need_no_vgpu and row['name'] not in need_no_vgpu
  lacks_jit = not have_jit and (suite in need_jit or row['name'] in need_jit)
  if lacks_vgpu or lacks_jit
    skipped += {row['name']: lacks_vgpu ? no_vgpu : no_jit}
    if row['name'] in also_on_node
      skipped += {'node/' + row['name']: no_vgpu}
    endif
    continue
  endif

  program = executable(row['name'].underscorify(), row['sources'],
    c_args: row.get('c_args', []),
    include_directories: test_inc,
    dependencies: [cmocka, row['dependencies']])
  test(row['name'], program, suite: suite, env: test_env,
    depends: [test_companions, row.get('depends', [])], timeout: row.get('timeout', 300))
  if row['name'] in also_on_node
    leniency = row['name'] in resets_on_node ? ['--allow-resets'] : []
    test('node/' + row['name'], cmrt, args: ['node', '--device', 'virtual:skl', leniency, '--', program], suite: 'node',
      env: test_env, depends: [test_companions, node_module, row.get('depends', [])], timeout: row.get('timeout', 300))
  endif
endforeach

skip_test = find_program('support/skip')
foreach name, reason : skipped
  test(name, skip_test, args: [name, reason], suite: name.split('/')[0], protocol: 'tap')
endforeach
