; A pixel shader: a lit ball that fills its rectangle. Input 0 is the position, from -1 to 1, and the arguments are
; the ball's red, green and blue. Pixels outside the ball are discarded.
define amdgpu_ps void @ball(float inreg %red, float inreg %green, float inreg %blue, i32 inreg %primitive, <2 x float> %weights) {
  %i = extractelement <2 x float> %weights, i32 0
  %j = extractelement <2 x float> %weights, i32 1
  %x.part = call float @llvm.amdgcn.interp.p1(float %i, i32 0, i32 0, i32 %primitive)
  %x = call float @llvm.amdgcn.interp.p2(float %x.part, float %j, i32 0, i32 0, i32 %primitive)
  %y.part = call float @llvm.amdgcn.interp.p1(float %i, i32 1, i32 0, i32 %primitive)
  %y = call float @llvm.amdgcn.interp.p2(float %y.part, float %j, i32 1, i32 0, i32 %primitive)

  %xx = fmul float %x, %x
  %yy = fmul float %y, %y
  %distance = fadd float %xx, %yy
  %zz = fsub float 1.0, %distance
  %is.inside = fcmp ogt float %zz, 0.0
  call void @llvm.amdgcn.kill(i1 %is.inside)

  ; The light comes from the top left.
  %z = call float @llvm.amdgcn.sqrt.f32(float %zz)
  %away = fadd float %x, %y
  %side = fmul float %away, -0.5
  %front = fmul float %z, 0.75
  %direct = fadd float %side, %front
  %light = call float @llvm.maxnum.f32(float %direct, float 0.125)
  %r = fmul float %red, %light
  %g = fmul float %green, %light
  %b = fmul float %blue, %light
  call void @llvm.amdgcn.exp.f32(i32 0, i32 15, float %r, float %g, float %b, float 1.0, i1 true, i1 true)
  ret void
}
