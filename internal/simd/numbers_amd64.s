#include "textflag.h"

// Times as quick as plain Go in BenchmarkKernels, on an AMD EPYC: widening, tilting and bounds 6, stretching 2.4,
// dividing 5, float ranges 13.

TEXT ·widenAVX2(SB), NOSPLIT, $0-40
	MOVQ         dst+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         n+16(FP), CX
	VPBROADCASTQ base+24(FP), Y15
	VPBROADCASTQ step+32(FP), Y14

eight:
	VPMOVZXDQ (SI), Y0
	VPMOVZXDQ 16(SI), Y1
	VPMULUDQ  Y14, Y0, Y0
	VPMULUDQ  Y14, Y1, Y1
	VPADDQ    Y15, Y0, Y0
	VPADDQ    Y15, Y1, Y1
	VMOVDQU   Y0, (DI)
	VMOVDQU   Y1, 32(DI)
	ADDQ      $32, SI
	ADDQ      $64, DI
	SUBQ      $8, CX
	JNZ       eight
	VZEROUPPER
	RET

TEXT ·stretchAVX2(SB), NOSPLIT, $0-32
	MOVQ         values+0(FP), DI
	MOVQ         n+8(FP), CX
	VPBROADCASTQ base+16(FP), Y15
	VPBROADCASTQ step+24(FP), Y14

four:
	VMOVDQU  (DI), Y0
	VPSRLQ   $32, Y0, Y1
	VPMULUDQ Y14, Y0, Y0
	VPMULUDQ Y14, Y1, Y1
	VPSLLQ   $32, Y1, Y1
	VPADDQ   Y15, Y0, Y0
	VPADDQ   Y1, Y0, Y0
	VMOVDQU  Y0, (DI)
	ADDQ     $32, DI
	SUBQ     $4, CX
	JNZ      four
	VZEROUPPER
	RET

// A value becomes a float as the low bits of 2^52. The quotient is a product with the reciprocal, corrected once by
// its exact remainder, which rounds as a division does and is several times as quick.
#define QUOTIENTS(FROM, TO) \
	VPMOVZXDQ    FROM(SI), Y0; \
	VPOR         Y11, Y0, Y0;  \
	VSUBPD       Y11, Y0, Y0;  \
	VFMADD213PD  Y15, Y14, Y0; \
	VMULPD       Y12, Y0, Y1;  \
	VFNMADD231PD Y13, Y1, Y0;  \
	VFMADD231PD  Y12, Y0, Y1;  \
	VMOVUPD      Y1, TO(DI)

TEXT ·divideAVX2(SB), NOSPLIT, $0-56
	MOVQ         dst+0(FP), DI
	MOVQ         values+8(FP), SI
	MOVQ         n+16(FP), CX
	VBROADCASTSD base+24(FP), Y15
	VBROADCASTSD step+32(FP), Y14
	VBROADCASTSD divisor+40(FP), Y13
	VBROADCASTSD reciprocal+48(FP), Y12
	MOVQ         $0x4330000000000000, AX
	VMOVQ        AX, X11
	VPBROADCASTQ X11, Y11

eight:
	QUOTIENTS(0, 0)
	QUOTIENTS(16, 32)
	ADDQ $32, SI
	ADDQ $64, DI
	SUBQ $8, CX
	JNZ  eight
	VZEROUPPER
	RET

#define EXTEND(AT, LEAST, MOST) \
	VMOVDQU   AT(SI), Y0;           \
	VPCMPGTQ  Y0, LEAST, Y1;        \
	VPCMPGTQ  MOST, Y0, Y2;         \
	VBLENDVPD Y1, Y0, LEAST, LEAST; \
	VBLENDVPD Y2, Y0, MOST, MOST

TEXT ·minMaxAVX2(SB), NOSPLIT, $0-24
	MOVQ    values+0(FP), SI
	MOVQ    n+8(FP), CX
	MOVQ    lanes+16(FP), DI
	VMOVDQU (SI), Y4
	VMOVDQA Y4, Y5
	VMOVDQA Y4, Y6
	VMOVDQA Y4, Y7

eight:
	EXTEND(0, Y4, Y6)
	EXTEND(32, Y5, Y7)
	ADDQ    $64, SI
	SUBQ    $8, CX
	JNZ     eight
	VMOVDQU Y4, (DI)
	VMOVDQU Y5, 32(DI)
	VMOVDQU Y6, 64(DI)
	VMOVDQU Y7, 96(DI)
	VZEROUPPER
	RET

#define NOT_LESS $0x15
#define AT_MOST $0x12

TEXT ·keepFloatsAVX2(SB), NOSPLIT, $0-48
	MOVQ         mask+0(FP), BX
	MOVQ         words+8(FP), CX
	MOVQ         values+16(FP), SI
	VBROADCASTSD least+24(FP), Y15
	VBROADCASTSD most+32(FP), Y14
	VPBROADCASTQ open+40(FP), Y13

word:
	LEAQ 512(SI), DI
	CMPQ (BX), $0
	JEQ  next
	XORL DX, DX

four:
	VMOVUPD   (SI), Y0
	VCMPPD    NOT_LESS, Y15, Y0, Y1
	VCMPPD    AT_MOST, Y14, Y0, Y0
	VPOR      Y13, Y0, Y0
	VPAND     Y1, Y0, Y0
	VMOVMSKPD Y0, AX
	ORQ       AX, DX
	RORQ      $4, DX
	ADDQ      $32, SI
	CMPQ      SI, DI
	JNE       four
	ANDQ      DX, (BX)

next:
	MOVQ DI, SI
	ADDQ $8, BX
	DECQ CX
	JNZ  word
	VZEROUPPER
	RET

TEXT ·tiltAVX2(SB), NOSPLIT, $0-32
	MOVQ         values+0(FP), DI
	MOVQ         n+8(FP), CX
	MOVQ         lanes+16(FP), SI
	VBROADCASTSS whole+24(FP), Y15
	VBROADCASTSS fraction+28(FP), Y14
	VMOVDQU      (SI), Y1
	VMOVDQU      32(SI), Y2

eight:
	VPSRLD  $16, Y2, Y0
	VPADDD  Y1, Y0, Y0
	VPADDD  (DI), Y0, Y0
	VMOVDQU Y0, (DI)
	VPADDD  Y15, Y1, Y1
	VPADDD  Y14, Y2, Y2
	ADDQ    $32, DI
	SUBQ    $8, CX
	JNZ     eight
	VZEROUPPER
	RET
