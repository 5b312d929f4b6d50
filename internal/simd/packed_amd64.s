#include "go_asm.h"
#include "textflag.h"

// Times as quick as plain Go in BenchmarkKernels, on an AMD EPYC: selecting 9 to 16, unpacking 16, ranges 17 to 27,
// small sets 22, members 6.

// Every kernel here walks a mask (BX, with CX words left) and the packed values (SI), eight at a time.

// BEGIN loads the unpacker at AX.
#define BEGIN \
	VMOVDQU      unpacker_shuffle(AX), Y15;    \
	VMOVDQU      unpacker_shift(AX), Y14;      \
	VMOVDQU      unpacker_shuffle+32(AX), Y13; \
	VMOVDQU      unpacker_shift+32(AX), Y12;   \
	VPBROADCASTQ unpacker_keep(AX), Y11;       \
	MOVQ         unpacker_width(AX), R8;       \
	MOVQ         unpacker_starts+8(AX), R9;    \
	MOVQ         unpacker_starts+16(AX), R10;  \
	MOVQ         unpacker_starts+24(AX), R11

// NARROW unpacks the next group into Y0.
#define NARROW \
	VMOVDQU     (SI), X0;               \
	VINSERTI128 $1, (SI)(R9*1), Y0, Y0; \
	ADDQ        R8, SI;                 \
	VPSHUFB     Y15, Y0, Y0;            \
	VPSRLVD     Y14, Y0, Y0;            \
	VPAND       Y11, Y0, Y0

// WIDE unpacks the next group into Y0 and Y1.
#define WIDE \
	VMOVDQU     (SI), X0;                \
	VINSERTI128 $1, (SI)(R9*1), Y0, Y0;  \
	VMOVDQU     (SI)(R10*1), X1;         \
	VINSERTI128 $1, (SI)(R11*1), Y1, Y1; \
	ADDQ        R8, SI;                  \
	VPSHUFB     Y15, Y0, Y0;             \
	VPSHUFB     Y13, Y1, Y1;             \
	VPSRLVQ     Y14, Y0, Y0;             \
	VPSRLVQ     Y12, Y1, Y1;             \
	VPAND       Y11, Y0, Y0;             \
	VPAND       Y11, Y1, Y1

#define EIGHT(STEP) STEP; STEP; STEP; STEP; STEP; STEP; STEP; STEP

// AHEAD asks for the bytes of a later word. The processor's own prefetch stops at the end of each page.
#define AHEAD \
	PREFETCHT0 1024(SI); \
	PREFETCHT0 1088(SI); \
	PREFETCHT0 1152(SI)

#define COLLECT ORQ AX, DX; RORQ $8, DX

// KEEP clears the rows that TEST fails. TEST leaves a bit in AX for each row of a group that fails.
#define KEEP(TEST) \
word:                        \
	CMPQ  (BX), $0;          \
	JEQ   skip;              \
	AHEAD;                   \
	XORL  DX, DX;            \
	EIGHT(TEST; COLLECT);    \
	ANDNQ (BX), DX, DX;      \
	MOVQ  DX, (BX);          \
next:                        \
	ADDQ  $8, BX;            \
	DECQ  CX;                \
	JNZ   word;              \
	VZEROUPPER;              \
	RET;                     \
skip:                        \
	LEAQ  (SI)(R8*8), SI;    \
	JMP   next

// SELECT writes to DI by ALL for a full word, else by SOME, which takes a byte off the word in DX.
#define SELECT(ALL, SOME) \
word:                     \
	MOVQ (BX), DX;        \
	AHEAD;                \
	CMPQ DX, $-1;         \
	JEQ  full;            \
	EIGHT(SOME);          \
	JMP  next;            \
full:                     \
	EIGHT(ALL);           \
next:                     \
	ADDQ $8, BX;          \
	DECQ CX;              \
	JNZ  word;            \
	VZEROUPPER

// COMPRESS writes the lanes of Y that the low bits of DX name, by the table at R12.
#define COMPRESS(Y, LOW, BITS, SIZE) \
	MOVL    DX, AX;             \
	ANDL    $LOW, AX;           \
	SHRQ    $BITS, DX;          \
	POPCNTL AX, R13;            \
	SHLL    $5, AX;             \
	VMOVDQU (R12)(AX*1), Y2;    \
	VPERMD  Y, Y2, Y2;          \
	VMOVDQU Y2, (DI);           \
	LEAQ    (DI)(R13*SIZE), DI

#define ALL_NARROW NARROW; VMOVDQU Y0, (DI); ADDQ $32, DI
#define SOME_NARROW NARROW; COMPRESS(Y0, 255, 8, 4)
#define ALL_WIDE WIDE; VMOVDQU Y0, (DI); VMOVDQU Y1, 32(DI); ADDQ $64, DI
#define SOME_WIDE WIDE; COMPRESS(Y0, 15, 4, 8); COMPRESS(Y1, 15, 4, 8)

#define OUTSIDE_NARROW \
	NARROW;                \
	VPSUBD    Y10, Y0, Y0; \
	VPCMPGTD  Y9, Y0, Y0;  \
	VMOVMSKPS Y0, AX

#define OUTSIDE_WIDE \
	WIDE;                  \
	VPSUBQ    Y10, Y0, Y0; \
	VPSUBQ    Y10, Y1, Y1; \
	VPCMPGTQ  Y9, Y0, Y0;  \
	VPCMPGTQ  Y9, Y1, Y1;  \
	VMOVMSKPD Y0, AX;      \
	VMOVMSKPD Y1, R13;     \
	SHLL      $4, R13;     \
	ORL       R13, AX

// ABSENT tests bit Y0 modulo 32 of each lane of Y1, by moving it to the top. Y8 holds 31s.
#define ABSENT \
	VPANDN    Y8, Y0, Y0; \
	VPSLLVD   Y0, Y1, Y1; \
	VMOVMSKPS Y1, AX;     \
	XORL      $255, AX

#define OUTSIDE_SET \
	NARROW;             \
	VPSRLD $5, Y0, Y1;  \
	VPERMD Y10, Y1, Y1; \
	ABSENT

#define OUTSIDE_MEMBERS \
	NARROW;                          \
	VPADDD     Y10, Y0, Y0;          \
	VPMINUD    Y9, Y0, Y0;           \
	VPSRLD     $5, Y0, Y2;           \
	VPCMPEQD   Y3, Y3, Y3;           \
	VPXOR      Y1, Y1, Y1;           \
	VPGATHERDD Y3, (R12)(Y2*4), Y1;  \
	ABSENT

#define THIRTY_ONES VPCMPEQD Y8, Y8, Y8; VPSRLD $27, Y8, Y8

TEXT ·selectNarrowAVX2(SB), NOSPLIT, $0-56
	MOVQ mask+0(FP), BX
	MOVQ words+8(FP), CX
	MOVQ data+16(FP), SI
	MOVQ u+24(FP), AX
	MOVQ dst+32(FP), DI
	MOVQ places+40(FP), R12
	BEGIN
	SELECT(ALL_NARROW, SOME_NARROW)
	SUBQ dst+32(FP), DI
	SHRQ $2, DI
	MOVQ DI, ret+48(FP)
	RET

TEXT ·selectWideAVX2(SB), NOSPLIT, $0-56
	MOVQ mask+0(FP), BX
	MOVQ words+8(FP), CX
	MOVQ data+16(FP), SI
	MOVQ u+24(FP), AX
	MOVQ dst+32(FP), DI
	MOVQ places+40(FP), R12
	BEGIN
	SELECT(ALL_WIDE, SOME_WIDE)
	SUBQ dst+32(FP), DI
	SHRQ $3, DI
	MOVQ DI, ret+48(FP)
	RET

TEXT ·keepNarrowAVX2(SB), NOSPLIT, $0-40
	MOVQ         mask+0(FP), BX
	MOVQ         words+8(FP), CX
	MOVQ         data+16(FP), SI
	MOVQ         u+24(FP), AX
	VBROADCASTSS least+32(FP), Y10
	VBROADCASTSS span+36(FP), Y9
	BEGIN
	KEEP(OUTSIDE_NARROW)

TEXT ·keepWideAVX2(SB), NOSPLIT, $0-48
	MOVQ         mask+0(FP), BX
	MOVQ         words+8(FP), CX
	MOVQ         data+16(FP), SI
	MOVQ         u+24(FP), AX
	VPBROADCASTQ least+32(FP), Y10
	VPBROADCASTQ span+40(FP), Y9
	BEGIN
	KEEP(OUTSIDE_WIDE)

TEXT ·keepSmallSetAVX2(SB), NOSPLIT, $0-40
	MOVQ    mask+0(FP), BX
	MOVQ    words+8(FP), CX
	MOVQ    data+16(FP), SI
	MOVQ    u+24(FP), AX
	MOVQ    set+32(FP), DX
	VMOVDQU (DX), Y10
	THIRTY_ONES
	BEGIN
	KEEP(OUTSIDE_SET)

TEXT ·keepMembersAVX2(SB), NOSPLIT, $0-48
	MOVQ         mask+0(FP), BX
	MOVQ         words+8(FP), CX
	MOVQ         data+16(FP), SI
	MOVQ         u+24(FP), AX
	MOVQ         members+32(FP), R12
	VBROADCASTSS shift+40(FP), Y10
	VBROADCASTSS last+44(FP), Y9
	THIRTY_ONES
	BEGIN
	KEEP(OUTSIDE_MEMBERS)
