// Makes HMR's requests to S3 with the AWS SDK, which finds credentials and regions as all AWS tools
// do.
#include <aws/core/Aws.h>
#include <aws/core/client/DefaultRetryStrategy.h>
#include <aws/core/utils/HashingUtils.h>
#include <aws/core/utils/stream/PreallocatedStreamBuf.h>
#include <aws/s3/S3Client.h>
#include <aws/s3/model/AbortMultipartUploadRequest.h>
#include <aws/s3/model/CompleteMultipartUploadRequest.h>
#include <aws/s3/model/CreateMultipartUploadRequest.h>
#include <aws/s3/model/DeleteObjectsRequest.h>
#include <aws/s3/model/GetObjectRequest.h>
#include <aws/s3/model/HeadObjectRequest.h>
#include <aws/s3/model/ListObjectsV2Request.h>
#include <aws/s3/model/PutObjectRequest.h>
#include <aws/s3/model/UploadPartRequest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>

#include "io/s3/s3_plugin.hpp"

namespace hmr::detail {
namespace {

namespace s3 = Aws::S3::Model;
using Aws::Http::HttpResponseCode;

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

// A server's text may quote the request, with its key and its token. So a message has only the
// error's code and HTTP status, or else the words of the HTTP library.
[[noreturn]] void fail(const Aws::S3::S3Error& error) {
  const HttpResponseCode status = error.GetResponseCode();
  if (status == HttpResponseCode::REQUEST_NOT_MADE ||
      error.GetErrorType() == Aws::S3::S3Errors::NETWORK_CONNECTION) {
    throw std::runtime_error("S3 cannot be reached: " + error.GetMessage());
  }
  const bool is_refused =
      status == HttpResponseCode::FORBIDDEN || status == HttpResponseCode::UNAUTHORIZED;
  const std::string& code = error.GetExceptionName();
  throw std::runtime_error(
      "S3 answers " + std::to_string(static_cast<int>(status)) + (code.empty() ? "" : " " + code) +
      (is_refused ? ": check the credentials, and what they permit"
       : status == HttpResponseCode::MOVED_PERMANENTLY ? ": set AWS_REGION to the bucket's region"
                                                       : ""));
}

template <class Outcome>
auto result_of(Outcome outcome) {
  if (!outcome.IsSuccess()) fail(outcome.GetError());
  return outcome.GetResultWithOwnership();
}

template <class Request>
Request request_for(const S3Path& path) {
  Request request;
  request.SetBucket(path.bucket);
  request.SetKey(path.key);
  return request;
}

// The bytes as a request's body, with the digest by which the server checks them.
class Body {
 public:
  explicit Body(std::string_view bytes)
      : buffer_(reinterpret_cast<unsigned char*>(const_cast<char*>(bytes.data())), bytes.size()),
        size_(bytes.size()) {}

  void add_to(auto& request) {
    const auto stream = std::make_shared<std::iostream>(&buffer_);
    request.SetContentMD5(
        Aws::Utils::HashingUtils::Base64Encode(Aws::Utils::HashingUtils::CalculateMD5(*stream)));
    request.SetContentLength(static_cast<long long>(size_));
    request.SetBody(stream);
  }

 private:
  Aws::Utils::Stream::PreallocatedStreamBuf buffer_;
  std::size_t size_;
};

std::string without_quotes(std::string etag) {
  std::erase(etag, '"');
  return etag;
}

Aws::S3::S3ClientConfiguration configuration() {
  std::string endpoint = variable("AWS_ENDPOINT_URL_S3");
  if (endpoint.empty()) endpoint = variable("AWS_ENDPOINT_URL");
  if (endpoint.find('@') != std::string::npos) {
    throw std::runtime_error(
        "AWS_ENDPOINT_URL has credentials in it: give those as AWS_ACCESS_KEY_ID and "
        "AWS_SECRET_ACCESS_KEY");
  }
  // The region of an EC2 host means nothing to another server.
  Aws::S3::S3ClientConfiguration config(
      Aws::Client::ClientConfigurationInitValues{!endpoint.empty()});
  if (!endpoint.empty()) {
    config.endpointOverride = endpoint;
    config.useVirtualAddressing = false;
  } else if (config.region == Aws::Region::US_EAST_1) {
    config.region = Aws::Region::AWS_GLOBAL;  // with which the SDK follows a bucket to its region
  }
  if (const std::string bundle = variable("AWS_CA_BUNDLE"); !bundle.empty()) config.caFile = bundle;
  // The SDK's three attempts within a second would let a brief outage end a long job.
  if (variable("AWS_MAX_ATTEMPTS").empty() && variable("AWS_RETRY_MODE").empty()) {
    config.retryStrategy = std::make_shared<Aws::Client::DefaultRetryStrategy>(9, 25);
  }
  config.connectTimeoutMs = 5'000;
  config.requestTimeoutMs = 30'000;  // for which a transfer may stall
  config.maxConnections = 1024;      // they are opened as workers need them
  // Many servers other than Amazon's lack its newer checksums.
  config.checksumConfig.requestChecksumCalculation =
      Aws::Client::RequestChecksumCalculation::WHEN_REQUIRED;
  config.checksumConfig.responseChecksumValidation =
      Aws::Client::ResponseChecksumValidation::WHEN_REQUIRED;
  return config;
}

class AwsClient final : public S3Client {
 public:
  [[nodiscard]] std::optional<S3Object> head(const S3Path& path) const override {
    auto outcome = client_.HeadObject(request_for<s3::HeadObjectRequest>(path));
    if (!outcome.IsSuccess() && outcome.GetError().GetResponseCode() == HttpResponseCode::NOT_FOUND)
      return std::nullopt;
    const auto result = result_of(std::move(outcome));
    return S3Object{path.key, static_cast<std::uint64_t>(result.GetContentLength()),
                    without_quotes(result.GetETag())};
  }

  [[nodiscard]] S3Listing list(const S3Path& prefix, Depth depth) const override {
    s3::ListObjectsV2Request request;
    request.SetBucket(prefix.bucket);
    request.SetPrefix(prefix.key);
    if (depth != kAllLevels) request.SetDelimiter("/");
    if (depth == kFirstEntry) request.SetMaxKeys(1);
    for (S3Listing listing;;) {
      const auto page = result_of(client_.ListObjectsV2(request));
      for (const s3::Object& object : page.GetContents()) {
        listing.objects.push_back({object.GetKey(), static_cast<std::uint64_t>(object.GetSize()),
                                   without_quotes(object.GetETag())});
      }
      for (const s3::CommonPrefix& each : page.GetCommonPrefixes())
        listing.prefixes.push_back(each.GetPrefix());
      const bool has_entry = !listing.objects.empty() || !listing.prefixes.empty();
      if (!page.GetIsTruncated() || (depth == kFirstEntry && has_entry)) return listing;
      if (page.GetNextContinuationToken().empty())
        throw std::runtime_error("S3 has cut a listing short");
      request.SetContinuationToken(page.GetNextContinuationToken());
    }
  }

  [[nodiscard]] std::optional<std::string> get(const S3Path& path, std::uint64_t offset,
                                               std::span<char> out) const override {
    auto request = request_for<s3::GetObjectRequest>(path);
    request.SetRange("bytes=" + std::to_string(offset) + "-" +
                     std::to_string(offset + out.size() - 1));
    auto outcome = client_.GetObject(request);
    if (!outcome.IsSuccess() &&
        outcome.GetError().GetResponseCode() == HttpResponseCode::REQUESTED_RANGE_NOT_SATISFIABLE) {
      return std::nullopt;
    }
    const auto result = result_of(std::move(outcome));
    if (result.GetContentLength() != std::ssize(out) ||
        !result.GetBody().read(out.data(), std::ssize(out)))
      return std::nullopt;
    return without_quotes(result.GetETag());
  }

  void put(const S3Path& path, std::string_view bytes) const override {
    Body body(bytes);
    auto request = request_for<s3::PutObjectRequest>(path);
    body.add_to(request);
    result_of(client_.PutObject(request));
  }

  void remove(const std::string& bucket, std::span<const std::string> keys) const override {
    constexpr std::size_t kMostPerRequest = 1000;
    for (std::size_t first = 0; first < keys.size(); first += kMostPerRequest) {
      s3::Delete objects;
      for (const std::string& key :
           keys.subspan(first, std::min(kMostPerRequest, keys.size() - first))) {
        objects.AddObjects(s3::ObjectIdentifier().WithKey(key));
      }
      const auto result = result_of(
          client_.DeleteObjects(s3::DeleteObjectsRequest().WithBucket(bucket).WithDelete(objects)));
      if (result.GetErrors().empty()) continue;
      const s3::Error& error = result.GetErrors().front();
      throw std::runtime_error("S3 answers " + error.GetCode() + " to removing " + error.GetKey());
    }
  }

  [[nodiscard]] S3Upload begin_upload(const S3Path& path) const override {
    return {path, result_of(client_.CreateMultipartUpload(
                                request_for<s3::CreateMultipartUploadRequest>(path)))
                      .GetUploadId()};
  }

  void upload_part(S3Upload& upload, std::size_t part, std::string_view bytes) const override {
    Body body(bytes);
    auto request = request_for<s3::UploadPartRequest>(upload.path);
    request.SetUploadId(upload.id);
    request.SetPartNumber(static_cast<int>(part) + 1);
    body.add_to(request);
    upload.etags.resize(std::max(upload.etags.size(), part + 1));
    upload.etags[part] = result_of(client_.UploadPart(request)).GetETag();
  }

  void complete(const S3Upload& upload) const override {
    s3::CompletedMultipartUpload parts;
    for (int number = 0; const std::string& etag : upload.etags) {
      parts.AddParts(s3::CompletedPart().WithPartNumber(++number).WithETag(etag));
    }
    auto request = request_for<s3::CompleteMultipartUploadRequest>(upload.path);
    result_of(client_.CompleteMultipartUpload(
        request.WithUploadId(upload.id).WithMultipartUpload(parts)));
  }

  void abort(const S3Upload& upload) const override {
    auto request = request_for<s3::AbortMultipartUploadRequest>(upload.path);
    result_of(client_.AbortMultipartUpload(request.WithUploadId(upload.id)));
  }

 private:
  Aws::S3::S3Client client_{configuration()};
};

}  // namespace

// The SDK is never shut down, since a static Context may still write its report at exit.
extern "C" const void* hmr_plugin() {
  static const S3Client* const client = [] {
    Aws::InitAPI({});
    return new AwsClient();
  }();
  return client;
}

}  // namespace hmr::detail
