/* The part of LLVM 14's C API that the lowering uses.
 *
 * Intel's back end reads the bitcode of LLVM 14 and no later, and of Debian's releases only 12 has its
 * headers. So the API is declared here and loaded at run time, from beside Intel's compiler. The names,
 * numbers and prototypes are those of llvm-c/. */
#pragma once

#include "util/error.h"

#include <stddef.h>
#include <stdint.h>

typedef int LLVMBool;
typedef unsigned LLVMAttributeIndex;
typedef struct LLVMOpaqueAttributeRef *LLVMAttributeRef;
typedef struct LLVMOpaqueBasicBlock *LLVMBasicBlockRef;
typedef struct LLVMOpaqueBuilder *LLVMBuilderRef;
typedef struct LLVMComdat *LLVMComdatRef;
typedef struct LLVMOpaqueContext *LLVMContextRef;
typedef struct LLVMOpaqueError *LLVMErrorRef;
typedef struct LLVMOpaqueMemoryBuffer *LLVMMemoryBufferRef;
typedef struct LLVMOpaqueMetadata *LLVMMetadataRef;
typedef struct LLVMOpaqueModule *LLVMModuleRef;
typedef struct LLVMOpaquePassBuilderOptions *LLVMPassBuilderOptionsRef;
typedef struct LLVMOpaqueTargetData *LLVMTargetDataRef;
typedef struct LLVMOpaqueTargetMachine *LLVMTargetMachineRef;
typedef struct LLVMOpaqueType *LLVMTypeRef;
typedef struct LLVMOpaqueUse *LLVMUseRef;
typedef struct LLVMOpaqueValue *LLVMValueRef;

typedef enum {
    LLVMRet = 1,
    LLVMAdd = 8,
    LLVMSub = 10,
    LLVMMul = 12,
    LLVMUDiv = 14,
    LLVMSDiv = 15,
    LLVMURem = 17,
    LLVMSRem = 18,
    LLVMShl = 20,
    LLVMLShr = 21,
    LLVMAShr = 22,
    LLVMAnd = 23,
    LLVMOr = 24,
    LLVMXor = 25,
    LLVMLoad = 27,
    LLVMStore = 28,
    LLVMGetElementPtr = 29,
    LLVMTrunc = 30,
    LLVMZExt = 31,
    LLVMSExt = 32,
    LLVMUIToFP = 35,
    LLVMSIToFP = 36,
    LLVMPtrToInt = 39,
    LLVMBitCast = 41,
    LLVMICmp = 42,
    LLVMPHI = 44,
    LLVMCall = 45,
    LLVMSelect = 46,
    LLVMExtractElement = 50,
    LLVMInsertElement = 51,
    LLVMShuffleVector = 52,
} LLVMOpcode;

typedef enum {
    LLVMIntegerTypeKind = 8,
    LLVMStructTypeKind = 10,
    LLVMArrayTypeKind = 11,
    LLVMPointerTypeKind = 12,
    LLVMVectorTypeKind = 13,
} LLVMTypeKind;

typedef enum { LLVMIntEQ = 32, LLVMIntNE = 33, LLVMIntUGT = 34, LLVMIntULE = 37 } LLVMIntPredicate;
typedef enum { LLVMExternalLinkage = 0, LLVMInternalLinkage = 8 } LLVMLinkage;
typedef enum { LLVMDLLExportStorageClass = 2 } LLVMDLLStorageClass;
typedef enum { LLVMReturnStatusAction = 2 } LLVMVerifierFailureAction;
typedef enum { LLVMDIDerivedTypeMetadataKind = 12 } LLVMMetadataKind;
enum { LLVMSPIRKERNELCallConv = 76 };
#define LLVM_FUNCTION_INDEX (~0u)

/* Each function's result, name and parameters. */
#define LLVM14_FUNCTIONS(X)                                                                                  \
    X(unsigned, LLVMABIAlignmentOfType, LLVMTargetDataRef, LLVMTypeRef)                                      \
    X(unsigned long long, LLVMABISizeOfType, LLVMTargetDataRef, LLVMTypeRef)                                 \
    X(void, LLVMAddAttributeAtIndex, LLVMValueRef, LLVMAttributeIndex, LLVMAttributeRef)                     \
    X(LLVMValueRef, LLVMAddFunction, LLVMModuleRef, const char *, LLVMTypeRef)                               \
    X(void, LLVMAddIncoming, LLVMValueRef, LLVMValueRef *, LLVMBasicBlockRef *, unsigned)                    \
    X(void, LLVMAddNamedMetadataOperand, LLVMModuleRef, const char *, LLVMValueRef)                          \
    X(void, LLVMAddTargetDependentFunctionAttr, LLVMValueRef, const char *, const char *)                    \
    X(void, LLVMAppendExistingBasicBlock, LLVMValueRef, LLVMBasicBlockRef)                                   \
    X(LLVMValueRef, LLVMBuildAdd, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *)                  \
    X(LLVMValueRef, LLVMBuildAlloca, LLVMBuilderRef, LLVMTypeRef, const char *)                              \
    X(LLVMValueRef, LLVMBuildAnd, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *)                  \
    X(LLVMValueRef, LLVMBuildBitCast, LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, const char *)               \
    X(LLVMValueRef, LLVMBuildCall2, LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, LLVMValueRef *, unsigned,     \
      const char *)                                                                                          \
    X(LLVMValueRef, LLVMBuildExtractValue, LLVMBuilderRef, LLVMValueRef, unsigned, const char *)             \
    X(LLVMValueRef, LLVMBuildGEP2, LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, LLVMValueRef *, unsigned,      \
      const char *)                                                                                          \
    X(LLVMValueRef, LLVMBuildICmp, LLVMBuilderRef, LLVMIntPredicate, LLVMValueRef, LLVMValueRef,             \
      const char *)                                                                                          \
    X(LLVMValueRef, LLVMBuildInsertElement, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, LLVMValueRef,        \
      const char *)                                                                                          \
    X(LLVMValueRef, LLVMBuildIntCast2, LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, LLVMBool, const char *)    \
    X(LLVMValueRef, LLVMBuildLoad2, LLVMBuilderRef, LLVMTypeRef, LLVMValueRef, const char *)                 \
    X(LLVMValueRef, LLVMBuildMul, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *)                  \
    X(LLVMValueRef, LLVMBuildPhi, LLVMBuilderRef, LLVMTypeRef, const char *)                                 \
    X(LLVMValueRef, LLVMBuildSExt, LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, const char *)                  \
    X(LLVMValueRef, LLVMBuildSelect, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, LLVMValueRef, const char *) \
    X(LLVMValueRef, LLVMBuildShuffleVector, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, LLVMValueRef,        \
      const char *)                                                                                          \
    X(LLVMValueRef, LLVMBuildStore, LLVMBuilderRef, LLVMValueRef, LLVMValueRef)                              \
    X(LLVMValueRef, LLVMBuildTrunc, LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, const char *)                 \
    X(LLVMValueRef, LLVMBuildUDiv, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *)                 \
    X(LLVMValueRef, LLVMBuildURem, LLVMBuilderRef, LLVMValueRef, LLVMValueRef, const char *)                 \
    X(LLVMValueRef, LLVMBuildZExt, LLVMBuilderRef, LLVMValueRef, LLVMTypeRef, const char *)                  \
    X(LLVMValueRef, LLVMConstExtractElement, LLVMValueRef, LLVMValueRef)                                     \
    X(LLVMValueRef, LLVMConstInt, LLVMTypeRef, unsigned long long, LLVMBool)                                 \
    X(long long, LLVMConstIntGetSExtValue, LLVMValueRef)                                                     \
    X(LLVMValueRef, LLVMConstNull, LLVMTypeRef)                                                              \
    X(LLVMValueRef, LLVMConstVector, LLVMValueRef *, unsigned)                                               \
    X(unsigned, LLVMCountIncoming, LLVMValueRef)                                                             \
    X(unsigned, LLVMCountParams, LLVMValueRef)                                                               \
    X(unsigned, LLVMCountStructElementTypes, LLVMTypeRef)                                                    \
    X(LLVMBuilderRef, LLVMCreateBuilder, void)                                                               \
    X(LLVMAttributeRef, LLVMCreateEnumAttribute, LLVMContextRef, unsigned, uint64_t)                         \
    X(LLVMMemoryBufferRef, LLVMCreateMemoryBufferWithMemoryRange, const char *, size_t, const char *,        \
      LLVMBool)                                                                                              \
    X(LLVMPassBuilderOptionsRef, LLVMCreatePassBuilderOptions, void)                                         \
    X(LLVMMetadataRef, LLVMDIBuilderCreateDebugLocation, LLVMContextRef, unsigned, unsigned,                 \
      LLVMMetadataRef, LLVMMetadataRef)                                                                      \
    X(const char *, LLVMDIFileGetFilename, LLVMMetadataRef, unsigned *)                                      \
    X(unsigned, LLVMDILocationGetColumn, LLVMMetadataRef)                                                    \
    X(LLVMMetadataRef, LLVMDILocationGetInlinedAt, LLVMMetadataRef)                                          \
    X(unsigned, LLVMDILocationGetLine, LLVMMetadataRef)                                                      \
    X(LLVMMetadataRef, LLVMDILocationGetScope, LLVMMetadataRef)                                              \
    X(LLVMMetadataRef, LLVMDIScopeGetFile, LLVMMetadataRef)                                                  \
    X(uint64_t, LLVMDITypeGetSizeInBits, LLVMMetadataRef)                                                    \
    X(void, LLVMDeleteGlobal, LLVMValueRef)                                                                  \
    X(void, LLVMDisposeBuilder, LLVMBuilderRef)                                                              \
    X(void, LLVMDisposeMemoryBuffer, LLVMMemoryBufferRef)                                                    \
    X(void, LLVMDisposePassBuilderOptions, LLVMPassBuilderOptionsRef)                                        \
    X(LLVMTypeRef, LLVMDoubleType, void)                                                                     \
    X(LLVMTypeRef, LLVMFunctionType, LLVMTypeRef, LLVMTypeRef *, unsigned, LLVMBool)                         \
    X(unsigned, LLVMGetAlignment, LLVMValueRef)                                                              \
    X(unsigned, LLVMGetArrayLength, LLVMTypeRef)                                                             \
    X(const char *, LLVMGetAsString, LLVMValueRef, size_t *)                                                 \
    X(LLVMValueRef, LLVMGetBasicBlockParent, LLVMBasicBlockRef)                                              \
    X(LLVMValueRef, LLVMGetBasicBlockTerminator, LLVMBasicBlockRef)                                          \
    X(size_t, LLVMGetBufferSize, LLVMMemoryBufferRef)                                                        \
    X(const char *, LLVMGetBufferStart, LLVMMemoryBufferRef)                                                 \
    X(LLVMValueRef, LLVMGetCalledValue, LLVMValueRef)                                                        \
    X(LLVMOpcode, LLVMGetConstOpcode, LLVMValueRef)                                                          \
    X(const char *, LLVMGetDebugLocFilename, LLVMValueRef, unsigned *)                                       \
    X(unsigned, LLVMGetDebugLocLine, LLVMValueRef)                                                           \
    X(LLVMTypeRef, LLVMGetElementType, LLVMTypeRef)                                                          \
    X(unsigned, LLVMGetEnumAttributeKindForName, const char *, size_t)                                       \
    X(char *, LLVMGetErrorMessage, LLVMErrorRef)                                                             \
    X(LLVMBasicBlockRef, LLVMGetFirstBasicBlock, LLVMValueRef)                                               \
    X(LLVMValueRef, LLVMGetFirstFunction, LLVMModuleRef)                                                     \
    X(LLVMValueRef, LLVMGetFirstGlobal, LLVMModuleRef)                                                       \
    X(LLVMValueRef, LLVMGetFirstInstruction, LLVMBasicBlockRef)                                              \
    X(LLVMUseRef, LLVMGetFirstUse, LLVMValueRef)                                                             \
    X(unsigned, LLVMGetFunctionCallConv, LLVMValueRef)                                                       \
    X(LLVMContextRef, LLVMGetGlobalContext, void)                                                            \
    X(LLVMIntPredicate, LLVMGetICmpPredicate, LLVMValueRef)                                                  \
    X(LLVMBasicBlockRef, LLVMGetIncomingBlock, LLVMValueRef, unsigned)                                       \
    X(LLVMValueRef, LLVMGetInitializer, LLVMValueRef)                                                        \
    X(LLVMOpcode, LLVMGetInstructionOpcode, LLVMValueRef)                                                    \
    X(LLVMBasicBlockRef, LLVMGetInstructionParent, LLVMValueRef)                                             \
    X(unsigned, LLVMGetIntTypeWidth, LLVMTypeRef)                                                            \
    X(unsigned, LLVMGetMDNodeNumOperands, LLVMValueRef)                                                      \
    X(void, LLVMGetMDNodeOperands, LLVMValueRef, LLVMValueRef *)                                             \
    X(const char *, LLVMGetMDString, LLVMValueRef, unsigned *)                                               \
    X(LLVMMetadataKind, LLVMGetMetadataKind, LLVMMetadataRef)                                                \
    X(LLVMTargetDataRef, LLVMGetModuleDataLayout, LLVMModuleRef)                                             \
    X(LLVMValueRef, LLVMGetNamedFunction, LLVMModuleRef, const char *)                                       \
    X(LLVMValueRef, LLVMGetNamedGlobal, LLVMModuleRef, const char *)                                         \
    X(LLVMBasicBlockRef, LLVMGetNextBasicBlock, LLVMBasicBlockRef)                                           \
    X(LLVMValueRef, LLVMGetNextFunction, LLVMValueRef)                                                       \
    X(LLVMValueRef, LLVMGetNextGlobal, LLVMValueRef)                                                         \
    X(LLVMValueRef, LLVMGetNextInstruction, LLVMValueRef)                                                    \
    X(LLVMUseRef, LLVMGetNextUse, LLVMUseRef)                                                                \
    X(unsigned, LLVMGetNumArgOperands, LLVMValueRef)                                                         \
    X(int, LLVMGetNumOperands, LLVMValueRef)                                                                 \
    X(unsigned, LLVMGetNumSuccessors, LLVMValueRef)                                                          \
    X(LLVMValueRef, LLVMGetOperand, LLVMValueRef, unsigned)                                                  \
    X(LLVMValueRef, LLVMGetParam, LLVMValueRef, unsigned)                                                    \
    X(const char *, LLVMGetSection, LLVMValueRef)                                                            \
    X(const char *, LLVMGetStructName, LLVMTypeRef)                                                          \
    X(LLVMMetadataRef, LLVMGetSubprogram, LLVMValueRef)                                                      \
    X(LLVMBasicBlockRef, LLVMGetSuccessor, LLVMValueRef, unsigned)                                           \
    X(LLVMTypeKind, LLVMGetTypeKind, LLVMTypeRef)                                                            \
    X(LLVMValueRef, LLVMGetUndef, LLVMTypeRef)                                                               \
    X(LLVMValueRef, LLVMGetUser, LLVMUseRef)                                                                 \
    X(const char *, LLVMGetValueName2, LLVMValueRef, size_t *)                                               \
    X(unsigned, LLVMGetVectorSize, LLVMTypeRef)                                                              \
    X(void, LLVMInstructionEraseFromParent, LLVMValueRef)                                                    \
    X(LLVMMetadataRef, LLVMInstructionGetDebugLoc, LLVMValueRef)                                             \
    X(LLVMTypeRef, LLVMInt16Type, void)                                                                      \
    X(LLVMTypeRef, LLVMInt1Type, void)                                                                       \
    X(LLVMTypeRef, LLVMInt32Type, void)                                                                      \
    X(LLVMTypeRef, LLVMInt64Type, void)                                                                      \
    X(LLVMTypeRef, LLVMInt8Type, void)                                                                       \
    X(LLVMTypeRef, LLVMIntType, unsigned)                                                                    \
    X(LLVMValueRef, LLVMIsAAllocaInst, LLVMValueRef)                                                         \
    X(LLVMValueRef, LLVMIsAConstantDataArray, LLVMValueRef)                                                  \
    X(LLVMValueRef, LLVMIsAConstantExpr, LLVMValueRef)                                                       \
    X(LLVMValueRef, LLVMIsAConstantFP, LLVMValueRef)                                                         \
    X(LLVMValueRef, LLVMIsAConstantInt, LLVMValueRef)                                                        \
    X(LLVMValueRef, LLVMIsAFunction, LLVMValueRef)                                                           \
    X(LLVMValueRef, LLVMIsAGlobalVariable, LLVMValueRef)                                                     \
    X(LLVMValueRef, LLVMIsAInlineAsm, LLVMValueRef)                                                          \
    X(LLVMValueRef, LLVMIsAInstruction, LLVMValueRef)                                                        \
    X(LLVMBool, LLVMIsConstant, LLVMValueRef)                                                                \
    X(LLVMBool, LLVMIsConstantString, LLVMValueRef)                                                          \
    X(LLVMBool, LLVMIsDeclaration, LLVMValueRef)                                                             \
    X(LLVMBool, LLVMIsGlobalConstant, LLVMValueRef)                                                          \
    X(LLVMBool, LLVMIsNull, LLVMValueRef)                                                                    \
    X(LLVMBool, LLVMIsUndef, LLVMValueRef)                                                                   \
    X(LLVMMetadataRef, LLVMMDNodeInContext2, LLVMContextRef, LLVMMetadataRef *, size_t)                      \
    X(LLVMValueRef, LLVMMDString, const char *, unsigned)                                                    \
    X(LLVMValueRef, LLVMMetadataAsValue, LLVMContextRef, LLVMMetadataRef)                                    \
    X(unsigned long long, LLVMOffsetOfElement, LLVMTargetDataRef, LLVMTypeRef, unsigned)                     \
    X(LLVMBool, LLVMParseBitcode, LLVMMemoryBufferRef, LLVMModuleRef *, char **)                             \
    X(LLVMTypeRef, LLVMPointerType, LLVMTypeRef, unsigned)                                                   \
    X(void, LLVMPositionBuilder, LLVMBuilderRef, LLVMBasicBlockRef, LLVMValueRef)                            \
    X(void, LLVMPositionBuilderBefore, LLVMBuilderRef, LLVMValueRef)                                         \
    X(void, LLVMRemoveBasicBlockFromParent, LLVMBasicBlockRef)                                               \
    X(void, LLVMRemoveEnumAttributeAtIndex, LLVMValueRef, LLVMAttributeIndex, unsigned)                      \
    X(void, LLVMReplaceAllUsesWith, LLVMValueRef, LLVMValueRef)                                              \
    X(LLVMErrorRef, LLVMRunPasses, LLVMModuleRef, const char *, LLVMTargetMachineRef,                        \
      LLVMPassBuilderOptionsRef)                                                                             \
    X(void, LLVMSetAlignment, LLVMValueRef, unsigned)                                                        \
    X(void, LLVMSetComdat, LLVMValueRef, LLVMComdatRef)                                                      \
    X(void, LLVMSetCurrentDebugLocation2, LLVMBuilderRef, LLVMMetadataRef)                                   \
    X(void, LLVMSetDLLStorageClass, LLVMValueRef, LLVMDLLStorageClass)                                       \
    X(void, LLVMSetFunctionCallConv, LLVMValueRef, unsigned)                                                 \
    X(void, LLVMSetInstructionCallConv, LLVMValueRef, unsigned)                                              \
    X(void, LLVMSetLinkage, LLVMValueRef, LLVMLinkage)                                                       \
    X(void, LLVMSetOperand, LLVMValueRef, unsigned, LLVMValueRef)                                            \
    X(void, LLVMSetSection, LLVMValueRef, const char *)                                                      \
    X(void, LLVMSetSubprogram, LLVMValueRef, LLVMMetadataRef)                                                \
    X(void, LLVMSetSuccessor, LLVMValueRef, unsigned, LLVMBasicBlockRef)                                     \
    X(void, LLVMSetValueName2, LLVMValueRef, const char *, size_t)                                           \
    X(unsigned long long, LLVMStoreSizeOfType, LLVMTargetDataRef, LLVMTypeRef)                               \
    X(LLVMBool, LLVMStripModuleDebugInfo, LLVMModuleRef)                                                     \
    X(LLVMTypeRef, LLVMStructGetTypeAtIndex, LLVMTypeRef, unsigned)                                          \
    X(LLVMTypeRef, LLVMTypeOf, LLVMValueRef)                                                                 \
    X(LLVMMetadataRef, LLVMValueAsMetadata, LLVMValueRef)                                                    \
    X(LLVMTypeRef, LLVMVectorType, LLVMTypeRef, unsigned)                                                    \
    X(LLVMBool, LLVMVerifyModule, LLVMModuleRef, LLVMVerifierFailureAction, char **)                         \
    X(LLVMTypeRef, LLVMVoidType, void)                                                                       \
    X(LLVMMemoryBufferRef, LLVMWriteBitcodeToMemoryBuffer, LLVMModuleRef)

#define LLVM14_DECLARE(result, name, ...) extern result (*name)(__VA_ARGS__);
LLVM14_FUNCTIONS(LLVM14_DECLARE)

/* `library` is libLLVM-14.so.1, or a path to it. */
bool llvm14_load(const char *library, struct error *error);
