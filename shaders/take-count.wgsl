// Takes a recording's count from the caller's buffer. Until now `params.count` is the most items that there may be.

#import request

@group(0) @binding(0) var<storage, read_write> params: Params;
@group(0) @binding(10) var<storage, read> counter: array<u32>;

@compute @workgroup_size(1)
fn takeCount() {
  let count = counter[request.counterOffset];
  params.isCountTooLarge = u32(count > params.count);
  params.count = min(count, params.count);
}
