#include "textflag.h"

// TWOSUM adds the four values at offset(SI) to total, and what that rounds away to lost.
#define TWOSUM(offset, total, lost) \
	VMOVUPD offset(SI), Y4 \
	VADDPD  Y4, total, Y5  \
	VSUBPD  total, Y5, Y6  \
	VSUBPD  Y6, Y5, Y7     \
	VSUBPD  Y7, total, Y7  \
	VSUBPD  Y6, Y4, Y4     \
	VADDPD  Y4, Y7, Y7     \
	VADDPD  Y7, lost, lost \
	VMOVAPD Y5, total

// func twoSums(floats []float64, sums, lost *[8]float64)
TEXT ·twoSums(SB), NOSPLIT, $0-40
	MOVQ   floats_base+0(FP), SI
	MOVQ   floats_len+8(FP), CX
	VXORPD Y0, Y0, Y0
	VXORPD Y1, Y1, Y1
	VXORPD Y2, Y2, Y2
	VXORPD Y3, Y3, Y3

loop:
	TWOSUM(0, Y0, Y2)
	TWOSUM(32, Y1, Y3)
	ADDQ $64, SI
	SUBQ $8, CX
	JG   loop

	MOVQ    sums+24(FP), AX
	MOVQ    lost+32(FP), BX
	VMOVUPD Y0, (AX)
	VMOVUPD Y1, 32(AX)
	VMOVUPD Y2, (BX)
	VMOVUPD Y3, 32(BX)
	VZEROUPPER
	RET

// func exponents(floats []float64) (least, most int)
// It compares the upper halves of the values, shifted to lose their signs. Taking 1 away first puts zeros last.
TEXT ·exponents(SB), NOSPLIT, $0-40
	MOVQ     floats_base+0(FP), SI
	MOVQ     floats_len+8(FP), CX
	VPCMPEQD Y2, Y2, Y2
	VMOVDQA  Y2, Y0
	VPXOR    Y1, Y1, Y1

loop:
	VMOVDQU (SI), Y3
	VPADDQ  Y3, Y3, Y3
	VPMAXUD Y3, Y1, Y1
	VPADDQ  Y2, Y3, Y3
	VPMINUD Y3, Y0, Y0
	ADDQ    $32, SI
	SUBQ    $4, CX
	JG      loop

	VEXTRACTI128 $1, Y0, X2
	VEXTRACTI128 $1, Y1, X3
	VPMINUD      X2, X0, X0
	VPMAXUD      X3, X1, X1
	VPSHUFD      $0xEE, X0, X2
	VPSHUFD      $0xEE, X1, X3
	VPMINUD      X2, X0, X0
	VPMAXUD      X3, X1, X1
	VMOVQ        X0, AX
	VMOVQ        X1, BX
	SHRQ         $53, AX
	SHRQ         $53, BX
	MOVQ         AX, least+24(FP)
	MOVQ         BX, most+32(FP)
	VZEROUPPER
	RET

// ADDTO adds one half of parts, and the ones in Y1, to a lane of the group at offset(BX).
// The mask in DX keeps any group within the cells, which take 128 bytes each.
#define ADDTO(offset, lane, half, parts) \
	MOVL       offset(BX), AX          \
	ANDL       DX, AX                  \
	SHLL       $7, AX                  \
	VPERM2F128 $half, Y1, parts, Y6    \
	VADDPD     lane(DI)(AX*1), Y6, Y6  \
	VMOVUPD    Y6, lane(DI)(AX*1)

// func splitAndAdd(cells [][laneCount]splitCell, groups []uint32, floats []float64, rounder float64)
TEXT ·splitAndAdd(SB), NOSPLIT, $0-80
	MOVQ         cells_base+0(FP), DI
	MOVQ         cells_len+8(FP), DX
	DECQ         DX
	MOVQ         groups_base+24(FP), BX
	MOVQ         floats_base+48(FP), SI
	MOVQ         floats_len+56(FP), CX
	VBROADCASTSD rounder+72(FP), Y0
	VDIVPD       Y0, Y0, Y1

loop:
	VMOVUPD   (SI), Y2
	VADDPD    Y0, Y2, Y3
	VSUBPD    Y0, Y3, Y3 // the high parts
	VSUBPD    Y3, Y2, Y2 // the low parts
	VUNPCKLPD Y2, Y3, Y4 // both parts of rows 0 and 2
	VUNPCKHPD Y2, Y3, Y5 // and of rows 1 and 3
	ADDTO(0, 0, 0x20, Y4)
	ADDTO(4, 32, 0x20, Y5)
	ADDTO(8, 64, 0x21, Y4)
	ADDTO(12, 96, 0x21, Y5)
	ADDQ      $32, SI
	ADDQ      $16, BX
	SUBQ      $4, CX
	JG        loop
	VZEROUPPER
	RET
