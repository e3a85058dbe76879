/* The operations that the NVPTX target puts into its struct target, where each has its description under the
 * same name. */
#pragma once

#include "compiler/jit/messages/message.h"

ir_ref nvptx_float_operation(const struct float_request *request);
ir_ref nvptx_pack_bits(ir_ref booleans);
ir_ref nvptx_unpack_bits(ir_ref dword, unsigned lanes, bool is_execution_mask);
ir_ref nvptx_tag_flag_register(ir_ref dword);
ir_ref nvptx_execution_mask_behind(ir_ref booleans);
ir_ref nvptx_permute(ir_ref table, ir_ref indexes);
void nvptx_fence(const struct message *m);
void nvptx_begin_message(const struct message *m);
void nvptx_end_message(const struct message *m);
void nvptx_begin_branch(const struct translation *t);
ir_ref nvptx_payload_dword(unsigned byte);
ir_ref nvptx_surface_field(const struct message *m, LLVMTypeRef type, size_t offset);
ir_ref nvptx_local_memory_bytes(void);
bool nvptx_should_speculate(const struct jit_setup *setup, const struct eu_program *program);
ir_ref nvptx_deoptimise(ir_ref general);
void nvptx_finish_entry_checks(void);
void nvptx_wait_at_barrier(struct translation *t);
void nvptx_poll_stop_flag(const struct translation *t, uint32_t header, LLVMBasicBlockRef stopped);
void nvptx_yield(LLVMBasicBlockRef stopped);
void nvptx_enter_loop(const struct translation *t);
void nvptx_close_loop(const struct translation *t, uint32_t header);
bool nvptx_lower_scattered(const struct message *m);
bool nvptx_lower_oword_block(const struct message *m);
bool nvptx_lower_media_block(const struct message *m, const struct media_block *shape);
bool nvptx_find_stateless_bounds(const struct message *m, struct bounds *bounds);
void nvptx_call_units(const struct message *m);
void nvptx_call_units_dynamic(const struct jit_dynamic_site *site, ir_ref registers, ir_ref lane_mask,
                              ir_ref descriptor, ir_ref extended);

/* stop_polling.c. Creates the counter of backward branches, at the start of a pass. */
void stop_polling_begin_pass(const struct translation *t);

/* operations.c. The offset in struct cuda_launch of the slot of a guard that the kernel has, or -1 if the
 * launch has no room for it. */
ptrdiff_t nvptx_launch_slot(const struct translation *t, enum jit_guard_kind kind, unsigned index);

/* scattered.c. If any lane is `failing`, reports the fault that the units would, with that lane's element of
 * `details`, and returns from the thread function. */
void nvptx_fault_lanes(const struct message *m, value_ref failing, ir_ref details, enum unit_fault_kind kind);
