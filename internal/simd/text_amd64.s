#include "go_asm.h"
#include "textflag.h"

// Times as quick as plain Go in BenchmarkKernels, on an AMD EPYC: ends 11, pairs 9.

TEXT ·markEndsAVX2(SB), NOSPLIT, $0-34
	MOVQ         marks+0(FP), DI
	MOVQ         data+8(FP), SI
	MOVQ         words+16(FP), CX
	MOVQ         gap+24(FP), R8
	MOVBLZX      first+32(FP), AX
	VMOVQ        AX, X15
	VPBROADCASTB X15, Y15
	MOVBLZX      last+33(FP), AX
	VMOVQ        AX, X14
	VPBROADCASTB X14, Y14
	ADDQ         CX, CX

half:
	PREFETCHT0 1024(SI)
	VPCMPEQB   (SI), Y15, Y0
	VPCMPEQB   (SI)(R8*1), Y14, Y1
	VPAND      Y1, Y0, Y0
	VPMOVMSKB  Y0, AX
	MOVL       AX, (DI)
	ADDQ       $32, SI
	ADDQ       $4, DI
	DECQ       CX
	JNZ        half
	VZEROUPPER
	RET

// SPLIT loads 32 bytes as places in a set's low half (Y0) and high half (Y1), and the bit to test there (Y2).
// A shuffle gives zero for a place whose top bit is set, so each byte finds only its own half.
#define SPLIT(AT) \
	VMOVDQU AT(SI), Y0; \
	VPXOR   Y9, Y0, Y1; \
	VPSRLW  $4, Y0, Y2; \
	VPAND   Y8, Y2, Y2; \
	VPSHUFB Y2, Y7, Y2

// MEMBERS sets a bit in R for each of those bytes that is in a set.
#define MEMBERS(LOW, HIGH, R) \
	VPSHUFB   Y0, LOW, Y3;  \
	VPSHUFB   Y1, HIGH, Y4; \
	VPOR      Y4, Y3, Y3;   \
	VPAND     Y2, Y3, Y3;   \
	VPCMPEQB  Y2, Y3, Y3;   \
	VPMOVMSKB Y3, R

#define REPEAT(BYTES, X, Y) MOVQ $BYTES, AX; VMOVQ AX, X; VPBROADCASTQ X, Y

TEXT ·markPairsAVX2(SB), NOSPLIT, $0-32
	MOVQ           marks+0(FP), DI
	MOVQ           data+8(FP), SI
	MOVQ           words+16(FP), CX
	MOVQ           f+24(FP), BX
	VBROADCASTI128 PairFilter_Alone(BX), Y15
	VBROADCASTI128 PairFilter_Alone+16(BX), Y14
	VBROADCASTI128 PairFilter_First(BX), Y13
	VBROADCASTI128 PairFilter_First+16(BX), Y12
	VBROADCASTI128 PairFilter_Second(BX), Y11
	VBROADCASTI128 PairFilter_Second+16(BX), Y10
	REPEAT(0x8080808080808080, X9, Y9)
	REPEAT(0x0707070707070707, X8, Y8)
	REPEAT(0x8040201008040201, X7, Y7)
	ADDQ           CX, CX

half:
	PREFETCHT0 1024(SI)
	SPLIT(0)
	MEMBERS(Y15, Y14, AX)
	MEMBERS(Y13, Y12, BX)
	SPLIT(1)
	MEMBERS(Y11, Y10, DX)
	ANDL       DX, BX
	ORL        BX, AX
	MOVL       AX, (DI)
	ADDQ       $32, SI
	ADDQ       $4, DI
	DECQ       CX
	JNZ        half
	VZEROUPPER
	RET
