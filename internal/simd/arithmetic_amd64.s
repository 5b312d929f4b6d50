#include "textflag.h"

#define APPLY(label, instruction) \
label:                       \
	VMOVUPD     (SI), Y0     \
	instruction (BX), Y0, Y0 \
	VMOVUPD     Y0, (DI)     \
	ADDQ        R8, SI       \
	ADDQ        R9, BX       \
	ADDQ        $32, DI      \
	SUBQ        $4, CX       \
	JG          label        \
	VZEROUPPER               \
	RET

// func applyAVX2(op Operation, dst, xs, ys *float64, xStep, yStep, n int)
TEXT ·applyAVX2(SB), NOSPLIT, $0-56
	MOVQ op+0(FP), AX
	MOVQ dst+8(FP), DI
	MOVQ xs+16(FP), SI
	MOVQ ys+24(FP), BX
	MOVQ xStep+32(FP), R8
	MOVQ yStep+40(FP), R9
	MOVQ n+48(FP), CX
	CMPQ AX, $2
	JG   over
	JE   times
	CMPQ AX, $1
	JE   minus
	APPLY(plus, VADDPD)
	APPLY(minus, VSUBPD)
	APPLY(times, VMULPD)
	APPLY(over, VDIVPD)

#define ROUND(label, mode) \
label:                       \
	VROUNDPD $mode, (SI), Y0 \
	VMOVUPD  Y0, (DI)        \
	ADDQ     $32, SI         \
	ADDQ     $32, DI         \
	SUBQ     $4, CX          \
	JG       label           \
	VZEROUPPER               \
	RET

// func roundAVX2(dst, values *float64, n int, up bool)
TEXT ·roundAVX2(SB), NOSPLIT, $0-25
	MOVQ dst+0(FP), DI
	MOVQ values+8(FP), SI
	MOVQ n+16(FP), CX
	CMPB up+24(FP), $0
	JNE  upward
	ROUND(downward, 9)
	ROUND(upward, 10)

// func sumSmallAVX2(values *int64, n int, offset int64, lanes *[8]int64)
// The lanes get four sums of the values plus offset, and then four ORs of the same.
TEXT ·sumSmallAVX2(SB), NOSPLIT, $0-32
	MOVQ         values+0(FP), SI
	MOVQ         n+8(FP), CX
	VPBROADCASTQ offset+16(FP), Y2
	VPXOR        Y0, Y0, Y0
	VPXOR        Y1, Y1, Y1

loop:
	VPADDQ (SI), Y2, Y3
	VPADDQ Y3, Y0, Y0
	VPOR   Y3, Y1, Y1
	ADDQ   $32, SI
	SUBQ   $4, CX
	JG     loop

	MOVQ    lanes+24(FP), DI
	VMOVDQU Y0, (DI)
	VMOVDQU Y1, 32(DI)
	VZEROUPPER
	RET

// func translateAVX2(dst, codes *uint32, n int, table *[32]uint8) uint32
TEXT ·translateAVX2(SB), NOSPLIT, $0-36
	MOVQ           dst+0(FP), DI
	MOVQ           codes+8(FP), SI
	MOVQ           n+16(FP), CX
	MOVQ           table+24(FP), AX
	VBROADCASTI128 (AX), Y0
	VBROADCASTI128 16(AX), Y1
	VPCMPEQD       Y2, Y2, Y2
	VPSRLD         $24, Y2, Y2 // the low byte of each code
	VPXOR          Y6, Y6, Y6

loop:
	VMOVDQU   (SI), Y3
	VPSHUFB   Y3, Y0, Y4
	VPSHUFB   Y3, Y1, Y5
	VPSLLD    $3, Y3, Y3 // bit 4 picks the half of the table
	VPBLENDVB Y3, Y5, Y4, Y4
	VPAND     Y2, Y4, Y4
	VPOR      Y4, Y6, Y6
	VMOVDQU   Y4, (DI)
	ADDQ      $32, SI
	ADDQ      $32, DI
	SUBQ      $8, CX
	JG        loop

	VEXTRACTI128 $1, Y6, X0
	VPOR         X0, X6, X6
	VPSHUFD      $0xEE, X6, X0
	VPOR         X0, X6, X6
	VPSHUFD      $0x55, X6, X0
	VPOR         X0, X6, X6
	VMOVD        X6, AX
	MOVL         AX, ret+32(FP)
	VZEROUPPER
	RET

// LAST sets DX to what keeps two groups, side by side, within the cells.
#define LAST \
	MOVQ DX, AX  \
	SHLQ $32, AX \
	ORQ  AX, DX

// PAIR sets AX and R8 to where the cells of the two groups at offset(BX) start.
#define PAIR(offset) \
	MOVQ offset(BX), R8 \
	ANDQ DX, R8         \
	SHLQ $5, R8         \
	MOVL R8, AX         \
	SHRQ $32, R8

// func tallyUnrolled(cells *[Lanes]int64, last int, groups *uint32, n int)
TEXT ·tallyUnrolled(SB), NOSPLIT, $0-32
	MOVQ cells+0(FP), DI
	MOVQ last+8(FP), DX
	MOVQ groups+16(FP), BX
	MOVQ n+24(FP), CX
	LAST

loop:
	PAIR(0)
	INCQ (DI)(AX*1)
	INCQ 8(DI)(R8*1)
	PAIR(8)
	INCQ 16(DI)(AX*1)
	INCQ 24(DI)(R8*1)
	ADDQ $16, BX
	SUBQ $4, CX
	JG   loop
	RET

#define ADDVALUE(lane, cell) \
	MOVQ lane(SI), R10 \
	ADDQ R9, R10       \
	ADDQ R10, lane(DI)(cell*1)

// func tallySumsUnrolled(cells *[Lanes]int64, last int, groups *uint32, n int, values *int64, plus int64)
TEXT ·tallySumsUnrolled(SB), NOSPLIT, $0-48
	MOVQ cells+0(FP), DI
	MOVQ last+8(FP), DX
	MOVQ groups+16(FP), BX
	MOVQ n+24(FP), CX
	MOVQ values+32(FP), SI
	MOVQ plus+40(FP), R9
	LAST

loop:
	PAIR(0)
	ADDVALUE(0, AX)
	ADDVALUE(8, R8)
	PAIR(8)
	ADDVALUE(16, AX)
	ADDVALUE(24, R8)
	ADDQ $16, BX
	ADDQ $32, SI
	SUBQ $4, CX
	JG   loop
	RET
